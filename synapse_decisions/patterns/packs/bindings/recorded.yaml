schema: synapse.binding/1
id: recorded
version: 1.0.0
targets:
  - provider: recorded
    max_attempts: 8
    timeout_ms: 60000
    region: nowhere
total: {max_attempts: 8, timeout_ms: 60000}
