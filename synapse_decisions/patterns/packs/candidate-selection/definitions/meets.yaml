schema: synapse.definition/1
id: meets
version: 1.0.0
question:
  type: noul
  instructions: Is `criteria` supported by `evidence`?
input_schema:
  type: object
  additionalProperties: false
  required: [task, criteria, evidence]
  properties:
    task: {type: string, minLength: 1, maxLength: 8000}
    criteria: {type: string, minLength: 1, maxLength: 8000}
    evidence: {type: string, minLength: 1, maxLength: 8000}
