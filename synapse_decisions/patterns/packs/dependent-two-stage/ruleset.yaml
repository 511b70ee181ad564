schema: synapse.ruleset/1
id: dependent-two-stage
version: 1.0.0
purpose: support-routing
input_schema:
  type: object
  additionalProperties: false
  required: [request]
  properties:
    request: {type: string, minLength: 1, maxLength: 8000}
evaluations:
  - alias: area
    definition: definitions/area.yaml@sha256:c987d6ffed7ef0b7a3c2a17e81f334ea411c6bd6aa4f5f79869af8b53c155c61
    acceptance: {threshold: 0.8}
  - alias: billing
    definition: definitions/billing.yaml@sha256:ceaddb319199e89b9ccb36966677b6bae6a63a355c1cb9cdef9dd30754bcb987
    acceptance: {threshold: 0.8}
    when: {area: billing}
  - alias: delivery
    definition: definitions/delivery.yaml@sha256:6bc94fce8ac167d3b754abc12350d6960d0392c5322640f28e76e2e93e051e90
    acceptance: {threshold: 0.8}
    when: {area: delivery}
rules:
  - when: {billing: [double_charge, wrong_amount, declined]}
    route: allow
    reason: issue-identified
    select: {answer: billing}
  - when: {delivery: [late, damaged, wrong_item]}
    route: allow
    reason: issue-identified
    select: {answer: delivery}
  - when: {area: other}
    route: review
    reason: unknown-area
gates:
  - kind: candidates
    allowed:
      - double_charge
      - wrong_amount
      - declined
      - late
      - damaged
      - wrong_item
    reason: issue-not-allowed
action: open-case
