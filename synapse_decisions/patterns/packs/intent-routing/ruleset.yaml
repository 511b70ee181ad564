schema: synapse.ruleset/1
id: intent-routing
version: 1.0.0
purpose: support-routing
input_schema:
  type: object
  additionalProperties: false
  required: [request]
  properties:
    request: {type: string, minLength: 1, maxLength: 8000}
evaluations:
  - alias: intent
    definition: definitions/intent.yaml@sha256:85e06990270cf5a4a50bcfd52bf552b1b01821ac5ff036af6b1d9fba0fad5850
    acceptance: {threshold: 0.8}
rules:
  - when: {intent: [billing, technical, account, sales]}
    route: allow
    reason: intent-routed
    select: {answer: intent}
  - when: {intent: other}
    route: review
    reason: unknown-intent
gates:
  - kind: candidates
    allowed: [billing, technical, account, sales]
    reason: queue-not-allowed
action: assign-queue
