schema: synapse.binding/1
id: jev
version: 1.0.0
targets:
  - provider: jev
    credential: jev-key
    region: us
    max_attempts: 2
    timeout_ms: 15000
total: {max_attempts: 2, timeout_ms: 15000}
