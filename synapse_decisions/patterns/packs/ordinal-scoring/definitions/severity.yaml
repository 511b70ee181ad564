schema: synapse.definition/1
id: severity
version: 1.0.0
question:
  type: score
  instructions: How severe is the incident?
  criteria:
    - A cosmetic flaw that stops nobody from working
    - A feature is slow or failing for some users
    - The whole service is down, or data is lost
input_schema:
  type: object
  additionalProperties: false
  required: [report]
  properties:
    report: {type: string, minLength: 1, maxLength: 8000}
