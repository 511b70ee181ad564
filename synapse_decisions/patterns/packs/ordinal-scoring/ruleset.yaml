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
    definition: definitions/severity.yaml@sha256:babc94f7b805f57e42085806e1e6092695bc9a6284405274ec6c713be32ed61a
    acceptance: {threshold: 0.6, max_dispersion: 0.5}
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
