schema: synapse.binding/1
id: local
version: 1.0.0
targets:
  - provider: local
    max_attempts: 1
    timeout_ms: 15000
total: {max_attempts: 1, timeout_ms: 15000}
