schema: synapse.definition/1
id: billing
version: 1.0.0
question:
  type: choice
  instructions: What went wrong with the payment?
  criteria:
    double_charge: The customer was charged twice
    wrong_amount: The price charged was higher than agreed
    declined: The card was declined
input_schema:
  type: object
  additionalProperties: false
  required: [request]
  properties:
    request: {type: string, minLength: 1, maxLength: 8000}
