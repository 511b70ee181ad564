schema: synapse.pattern/1
id: intent-routing
version: 1.0.0
description: Send a support request to one of a fixed set of queues.
status: stable
primitive: choice
privacy_class: internal
ruleset: ruleset.yaml@sha256:cd1b3bbb7515b84b7c7af86d3bfca8508f6c799833ef3a0b44ee88b05351acf0
bindings:
  recorded: ../bindings/recorded.yaml@sha256:7a7b1e17560ed1404bc0b0c601c8dd201b106661e322d2084953d6cb71a6fc5d
  local: ../bindings/local.yaml@sha256:116e2cc4d32480b74d529c6ca2d275cccd1beaa221309d2aac905e101035a033
  live: ../bindings/live.yaml@sha256:5e6f6db89f7367a02cd237b5e5d42f36a2bd68634984c2c772930e3837ffb2ce
fixtures: fixtures.yaml
egress_fields: [/request]
candidate_policy: The four queues are fixed in the ruleset. A request that names another queue cannot
  create it.
live_limits:
  max_calls: 2
  max_tokens: 2000
  max_usd: 0.01
  max_attempts: 2
  deadline_ms: 10000
smoke: {fixture: duplicate-charge, calls: 1}
limitations:
  - A request with two intents gets one queue, or goes to review.
  - A route says where a request belongs, not that its sender is entitled to anything.
failure_path: An unsure, failed or unknown intent goes to review, for a person to triage.
rollback: Send every request to the general queue, and pin the previous version.
runbooks: [egress-denied, key-leaked, budget-breached, pack-rollback]
