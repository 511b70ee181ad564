schema: synapse.definition/1
id: supported
version: 1.0.0
question: {type: noul, instructions: 'Is `claim` supported by `source`?'}
input_schema:
  type: object
  additionalProperties: false
  required: [claim, source]
  properties:
    claim: {type: string, minLength: 1, maxLength: 8000}
    source: {type: string, minLength: 1, maxLength: 8000}
