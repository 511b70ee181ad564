schema: synapse.pattern/1
id: bounded-classification
version: 1.0.0
description: Label product feedback, within the options that the caller allows.
status: stable
primitive: choice
privacy_class: internal
ruleset: ruleset.yaml@sha256:491855cd688711adfad2dbf5f82764cf42d5e73f7c4f16213c2dae5e5bd25a46
bindings:
  recorded: ../bindings/recorded.yaml@sha256:7a7b1e17560ed1404bc0b0c601c8dd201b106661e322d2084953d6cb71a6fc5d
  local: ../bindings/local.yaml@sha256:116e2cc4d32480b74d529c6ca2d275cccd1beaa221309d2aac905e101035a033
  live: ../bindings/live.yaml@sha256:5e6f6db89f7367a02cd237b5e5d42f36a2bd68634984c2c772930e3837ffb2ce
fixtures: fixtures.yaml
egress_fields: [/text]
candidate_policy: The model always sees the definition's options. allowed_options narrows them afterwards,
  locally, and cannot add one.
live_limits:
  max_calls: 2
  max_tokens: 2000
  max_usd: 0.01
  max_attempts: 2
  deadline_ms: 10000
smoke: {fixture: blank-chart, calls: 1}
limitations:
  - A label outside allowed_options is denied. The runner-up is not taken in its place.
  - Mixed feedback gets one label, or goes to review.
failure_path: An unsure or failed call goes to review, unlabelled.
rollback: Stop applying labels, and pin the previous version.
runbooks: [egress-denied, key-leaked, budget-breached, pack-rollback]
