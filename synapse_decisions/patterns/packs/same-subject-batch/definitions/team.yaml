schema: synapse.definition/1
id: team
version: 1.0.0
question:
  type: choice
  instructions: What is the ticket about?
  criteria:
    billing: A charge or an invoice
    delivery: A late or missing parcel
    product: A faulty product
input_schema:
  type: object
  additionalProperties: false
  required: [summary]
  properties:
    summary: {type: string, minLength: 1, maxLength: 8000}
