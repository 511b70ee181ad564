schema: synapse.definition/1
id: label
version: 1.0.0
question:
  type: choice
  instructions: What kind of feedback is this?
  criteria:
    bug: Something is not working
    feature: A suggestion for a new feature
    praise: The customer is happy with the product
    other: null
input_schema:
  type: object
  additionalProperties: false
  required: [text]
  properties:
    text: {type: string, minLength: 1, maxLength: 8000}
