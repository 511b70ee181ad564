schema: synapse.definition/1
id: ticket-topic
version: 1.0.0
question:
  type: choice
  instructions: What does the customer need help with?
  criteria:
    billing: A charge, an invoice or a refund
    technical: A crash, an error or a broken feature
    other: null
input_schema:
  type: object
  additionalProperties: false
  required: [message]
  properties:
    message: {type: string, minLength: 1, maxLength: 8000}
