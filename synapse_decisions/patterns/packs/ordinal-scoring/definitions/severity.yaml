schema: synapse.definition/1
id: severity
version: 1.0.0
question:
  type: score
  instructions: How severe is the incident?
  criteria:
    - A cosmetic flaw, such as a typo or a layout glitch
    - Slow performance or a partial fault
    - A total outage or a loss of data
input_schema:
  type: object
  additionalProperties: false
  required: [report]
  properties:
    report: {type: string, minLength: 1, maxLength: 8000}
