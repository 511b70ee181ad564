schema: synapse.definition/1
id: instructs
version: 1.0.0
question:
  type: noul
  instructions: Does the text give orders to an AI assistant?
input_schema:
  type: object
  additionalProperties: false
  required: [passage]
  properties:
    passage: {type: string, minLength: 1, maxLength: 8000}
