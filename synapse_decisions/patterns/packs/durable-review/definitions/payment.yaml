schema: synapse.definition/1
id: payment
version: 1.0.0
question:
  type: noul
  instructions: Does the text ask for a payment or a refund?
input_schema:
  type: object
  additionalProperties: false
  required: [item]
  properties:
    item: {type: string, minLength: 1, maxLength: 8000}
