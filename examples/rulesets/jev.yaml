schema: synapse.ruleset-request/1
invocation: ticket-4711-jev
ruleset: ruleset.yaml@sha256:a242966edd39bb7846af9af28bf84a38ea8342417a2b27a51dfe06b87548bfc4
binding: bindings/jev.yaml@sha256:04947f3f171f373c5ad93c6da64dc3ad696cd456e32788ec75cfe83503b277af
subject: ticket-4711
input:
  message: My card was charged twice for one order. Please return one of the payments.
  open_queues: [billing, technical]
scope: public-docs
projections: [projections/jev.yaml]
credentials: {jev-key: SYNAPSE_JEV_KEY}
