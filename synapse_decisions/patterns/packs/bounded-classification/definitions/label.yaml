schema: synapse.definition/1
id: label
version: 1.0.0
question:
  type: choice
  instructions: What kind of feedback is this?
  criteria:
    bug: A report that something is broken
    feature: A request for a new feature
    praise: Praise or thanks
    other: null
input_schema:
  type: object
  additionalProperties: false
  required: [text]
  properties:
    text: {type: string, minLength: 1, maxLength: 8000}
