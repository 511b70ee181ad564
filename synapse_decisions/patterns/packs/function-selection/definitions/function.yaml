schema: synapse.definition/1
id: function
version: 1.0.0
question:
  type: choice
  instructions: What does the customer want to do?
  criteria:
    track_order: Find out where an order is
    cancel_order: Cancel an order
    change_address: Change the delivery address
    none: null
input_schema:
  type: object
  additionalProperties: false
  required: [request]
  properties:
    request: {type: string, minLength: 1, maxLength: 8000}
