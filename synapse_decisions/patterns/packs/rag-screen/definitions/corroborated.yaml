schema: synapse.definition/1
id: corroborated
version: 1.0.0
question:
  type: noul
  instructions: Is `passage` supported by `sources`?
input_schema:
  type: object
  additionalProperties: false
  required: [passage, sources]
  properties:
    passage: {type: string, minLength: 1, maxLength: 8000}
    sources:
      type: array
      minItems: 1
      maxItems: 20
      items:
        type: object
        additionalProperties: false
        required: [locator, text]
        properties:
          locator: {type: string, minLength: 1, maxLength: 200}
          text: {type: string, minLength: 1, maxLength: 8000}
