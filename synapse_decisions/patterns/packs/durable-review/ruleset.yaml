schema: synapse.ruleset/1
id: durable-review
version: 1.0.0
purpose: payment-review
input_schema:
  type: object
  additionalProperties: false
  required: [item]
  properties:
    item: {type: string, minLength: 1, maxLength: 8000}
evaluations:
  - alias: payment
    definition: definitions/payment.yaml@sha256:1b650d9054f4fc5b73d91faaaf0ed31f2c539f903347aabda3f5aa2d59a142bb
    acceptance: {threshold: 0.8}
rules:
  - when: {payment: true}
    route: review
    reason: needs-approval
  - when: {payment: false}
    route: allow
    reason: no-approval-needed
action: process-item
review_expires_s: 604800
