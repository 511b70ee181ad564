schema: synapse.binding/1
id: live
version: 1.0.0
targets:
  - provider: jev
    max_attempts: 8
    timeout_ms: 30000
    credential: jev-key
total: {max_attempts: 8, timeout_ms: 30000}
