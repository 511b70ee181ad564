schema: synapse.definition/1
id: relevant
version: 1.0.0
question: {type: noul, instructions: 'Does `passage` answer `question`?'}
input_schema:
  type: object
  additionalProperties: false
  required: [question, passage]
  properties:
    question: {type: string, minLength: 1, maxLength: 8000}
    passage: {type: string, minLength: 1, maxLength: 8000}
