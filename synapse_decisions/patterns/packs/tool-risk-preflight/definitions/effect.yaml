schema: synapse.definition/1
id: effect
version: 1.0.0
question:
  type: choice
  instructions: What would this tool call do?
  criteria:
    read: It only reads or searches for information
    write: It sends a message, or creates or edits something
    destroy: It deletes or wipes data
input_schema:
  type: object
  additionalProperties: false
  required: [tool_name, arguments, purpose]
  properties:
    tool_name: {type: string, minLength: 1, maxLength: 200}
    arguments: {type: object}
    purpose: {type: string, minLength: 1, maxLength: 8000}
