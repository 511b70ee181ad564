schema: synapse.pattern/1
id: function-selection
version: 1.0.0
description: Pick a function for a request, and check the proposed arguments locally.
status: stable
primitive: choice
privacy_class: confidential
ruleset: ruleset.yaml@sha256:7551b818ae2717564713216707d56f5082ef52bda520864c113be60e94ce1f77
bindings:
  recorded: ../bindings/recorded.yaml@sha256:7a7b1e17560ed1404bc0b0c601c8dd201b106661e322d2084953d6cb71a6fc5d
  local: ../bindings/local.yaml@sha256:116e2cc4d32480b74d529c6ca2d275cccd1beaa221309d2aac905e101035a033
  live: ../bindings/live.yaml@sha256:5e6f6db89f7367a02cd237b5e5d42f36a2bd68634984c2c772930e3837ffb2ce
fixtures: fixtures.yaml
egress_fields: [/request]
candidate_policy: The three functions are fixed. Their schemas and the proposed arguments stay local.
live_limits:
  max_calls: 2
  max_tokens: 2000
  max_usd: 0.01
  max_attempts: 2
  deadline_ms: 10000
smoke: {fixture: where-is-it, calls: 1}
limitations:
  - Arguments are checked for shape, not against the request, and not for who owns the order.
  - The model selects a function. It never writes or repairs arguments.
failure_path: An unsure or failed call goes to review. Arguments that fit no function are denied even
  then.
rollback: Offer the customer a menu of the functions, and pin the previous version.
runbooks: [egress-denied, key-leaked, budget-breached, pack-rollback]
