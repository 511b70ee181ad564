schema: synapse.ruleset/1
id: ticket-triage
version: 1.0.0
purpose: support-routing
input_schema:
  type: object
  additionalProperties: false
  required: [message, open_queues]
  properties:
    message: {type: string}
    # No definition reads this, so no model sees it.
    open_queues: {type: array, items: {type: string}}
evaluations:
  - alias: topic
    definition: topic.yaml@sha256:f94a6e406336df7cda503b6805065b124889a16358764191185e1c3217219201
    acceptance: {threshold: 0.8}
rules:
  - when: {topic: [billing, technical]}
    route: allow
    reason: topic-known
    select: {answer: topic}
gates:
  - {kind: candidates, allowed_in: /open_queues, route: review, reason: queue-closed}
action: assign-queue
