schema: synapse.ruleset/1
id: ordinal-scoring
version: 1.0.0
purpose: incident-triage
input_schema:
  type: object
  additionalProperties: false
  required: [report]
  properties:
    report: {type: string, minLength: 1, maxLength: 8000}
evaluations:
  - alias: severity
    definition: definitions/severity.yaml@sha256:d3c642ab8e735774cb753504a1564e099cf4a6d2865c039b298d256cd5b6c55a
    acceptance: {threshold: 0.8, max_dispersion: 0.5}
rules:
  - when: {severity: [0, 1]}
    route: allow
    reason: severity-scored
    select: {answer: severity}
  - when: {severity: 2}
    route: review
    reason: severe-incident
    select: {answer: severity}
action: set-priority
