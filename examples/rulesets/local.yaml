schema: synapse.ruleset-request/1
invocation: ticket-4711-local
ruleset: ruleset.yaml@sha256:a242966edd39bb7846af9af28bf84a38ea8342417a2b27a51dfe06b87548bfc4
binding: bindings/local.yaml@sha256:a055403c5dcb8425488a607024c773b6611b4382663c36a8b00c9aa98cd75ea4
subject: ticket-4711
input:
  message: My card was charged twice for one order. Please return one of the payments.
  open_queues: [billing, technical]
