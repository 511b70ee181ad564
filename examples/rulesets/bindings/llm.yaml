schema: synapse.binding/1
id: llm
version: 1.0.0
targets:
  - provider: llm
    credential: llm-key
    region: on-premises
    max_attempts: 2
    timeout_ms: 15000
total: {max_attempts: 2, timeout_ms: 15000}
