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
    definition: definitions/intent.yaml@sha256:020fcf3fc7b7d7f93cc011df7b49739cb8821bca84b7f5ddccad2df45495ca26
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
