schema: synapse.definition/1
id: urgency
version: 1.0.0
question:
  type: score
  instructions: How urgent is the ticket?
  criteria: [It can wait, It is urgent]
input_schema:
  type: object
  additionalProperties: false
  required: [summary]
  properties:
    summary: {type: string, minLength: 1, maxLength: 8000}
