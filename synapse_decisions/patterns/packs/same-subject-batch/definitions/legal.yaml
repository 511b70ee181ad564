schema: synapse.definition/1
id: legal
version: 1.0.0
question:
  type: noul
  instructions: Does the customer threaten legal action?
input_schema:
  type: object
  additionalProperties: false
  required: [summary]
  properties:
    summary: {type: string, minLength: 1, maxLength: 8000}
