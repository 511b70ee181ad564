schema: synapse.pattern/1
id: dependent-two-stage
version: 1.0.0
description: Let the first answer pick the second question.
status: experimental
primitive: choice
privacy_class: internal
ruleset: ruleset.yaml@sha256:57539c10df82355ae4138fc6f098343c7cbabdc4304c8fcf23a7dc9bb579aaf4
bindings:
  recorded: ../bindings/recorded.yaml@sha256:7a7b1e17560ed1404bc0b0c601c8dd201b106661e322d2084953d6cb71a6fc5d
  local: ../bindings/local.yaml@sha256:116e2cc4d32480b74d529c6ca2d275cccd1beaa221309d2aac905e101035a033
  live: ../bindings/live.yaml@sha256:5e6f6db89f7367a02cd237b5e5d42f36a2bd68634984c2c772930e3837ffb2ce
fixtures: fixtures.yaml
egress_fields: [/request]
candidate_policy: Both second questions are pinned in advance. The first answer chooses between them,
  and writes neither.
live_limits:
  max_calls: 4
  max_tokens: 4000
  max_usd: 0.01
  max_attempts: 2
  deadline_ms: 20000
smoke: {fixture: charged-twice, calls: 2}
limitations:
  - The stages take two requests, one after the other.
  - A wrong first answer leads to the wrong second question, whose probabilities do not show it.
failure_path: If the first answer is not accepted, no second question is asked and the request goes to
  review.
rollback: Route on the first stage alone, and pin the previous version.
runbooks: [egress-denied, key-leaked, budget-breached, pack-rollback]
