schema: synapse.ruleset/1
id: function-selection
version: 1.0.0
purpose: function-selection
input_schema:
  type: object
  additionalProperties: false
  required: [request, proposed_arguments]
  properties:
    request: {type: string, minLength: 1, maxLength: 8000}
    proposed_arguments: {type: object}
evaluations:
  - alias: function
    definition: definitions/function.yaml@sha256:a5fa74561ffee12dbcf2581c84618af70a318e4567b36dfb8e6c9c7c7eaa0177
    acceptance: {threshold: 0.8}
rules:
  - when: {function: [track_order, cancel_order, change_address]}
    route: allow
    reason: function-selected
    select: {answer: function}
  - when: {function: none}
    route: review
    reason: no-function-fits
gates:
  - kind: candidates
    allowed: [track_order, cancel_order, change_address]
    reason: function-not-allowed
  - kind: arguments
    input: /proposed_arguments
    schemas:
      track_order:
        type: object
        additionalProperties: false
        required: [order_id]
        properties:
          order_id: {type: integer, minimum: 1}
      cancel_order:
        type: object
        additionalProperties: false
        required: [order_id]
        properties:
          order_id: {type: integer, minimum: 1}
      change_address:
        type: object
        additionalProperties: false
        required: [order_id, address]
        properties:
          order_id: {type: integer, minimum: 1}
          address: {type: string, minLength: 1, maxLength: 200}
    reason: arguments-not-valid
action: call-function
