schema: synapse.definition/1
id: delivery
version: 1.0.0
question:
  type: choice
  instructions: What went wrong with the delivery?
  criteria:
    late: The parcel has not arrived
    damaged: The parcel arrived damaged
    wrong_item: The wrong item was sent
input_schema:
  type: object
  additionalProperties: false
  required: [request]
  properties:
    request: {type: string, minLength: 1, maxLength: 8000}
