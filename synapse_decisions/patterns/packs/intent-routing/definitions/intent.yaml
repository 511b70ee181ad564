schema: synapse.definition/1
id: intent
version: 1.0.0
question:
  type: choice
  instructions: What is the request about?
  criteria:
    billing: Charges, invoices or refunds
    technical: A software bug or crash
    account: Logging in or passwords
    sales: Pricing or buying a plan
    other: null
input_schema:
  type: object
  additionalProperties: false
  required: [request]
  properties:
    request: {type: string, minLength: 1, maxLength: 8000}
