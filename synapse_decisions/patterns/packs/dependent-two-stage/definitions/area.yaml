schema: synapse.definition/1
id: area
version: 1.0.0
question:
  type: choice
  instructions: What is the message about?
  criteria:
    billing: A problem with a payment or card
    delivery: A late, damaged or wrong package
    other: null
input_schema:
  type: object
  additionalProperties: false
  required: [request]
  properties:
    request: {type: string, minLength: 1, maxLength: 8000}
