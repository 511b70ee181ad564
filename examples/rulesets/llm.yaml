schema: synapse.ruleset-request/1
invocation: ticket-4711-llm
ruleset: ruleset.yaml@sha256:a242966edd39bb7846af9af28bf84a38ea8342417a2b27a51dfe06b87548bfc4
binding: bindings/llm.yaml@sha256:09daaa8e5aeeae7d72085cbec75441b5c9ea77ab209c268e2ab66936156e1988
subject: ticket-4711
input:
  message: My card was charged twice for one order. Please return one of the payments.
  open_queues: [billing, technical]
scope: public-docs
projections: [projections/llm.yaml]
credentials: {llm-key: SYNAPSE_LLM_KEY}
