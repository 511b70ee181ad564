schema: synapse.definition/1
id: intent
version: 1.0.0
question:
  type: choice
  instructions: What does the customer need help with?
  criteria:
    billing: A charge, an invoice or a refund
    technical: A crash, an error or a broken feature
    account: Signing in, a password or profile settings
    sales: Buying a plan, or getting a quote
    other: null
input_schema:
  type: object
  additionalProperties: false
  required: [request]
  properties:
    request: {type: string, minLength: 1, maxLength: 8000}
