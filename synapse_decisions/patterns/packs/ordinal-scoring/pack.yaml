schema: synapse.pattern/1
id: ordinal-scoring
version: 1.0.0
description: Place an incident report on a severity scale, and keep its distribution.
status: stable
primitive: score
privacy_class: internal
ruleset: ruleset.yaml@sha256:4032ec75533566c4c5e356e0bcfb8acec929e3241b336cd7c87e65bdccbe547d
bindings:
  recorded: ../bindings/recorded.yaml@sha256:7a7b1e17560ed1404bc0b0c601c8dd201b106661e322d2084953d6cb71a6fc5d
  local: ../bindings/local.yaml@sha256:116e2cc4d32480b74d529c6ca2d275cccd1beaa221309d2aac905e101035a033
  live: ../bindings/live.yaml@sha256:5e6f6db89f7367a02cd237b5e5d42f36a2bd68634984c2c772930e3837ffb2ce
fixtures: fixtures.yaml
egress_fields: [/report]
candidate_policy: The three levels are fixed. The likeliest level is selected, never the rounded mean.
live_limits:
  max_calls: 2
  max_tokens: 2000
  max_usd: 0.01
  max_attempts: 2
  deadline_ms: 10000
smoke: {fixture: misaligned-logo, calls: 1}
limitations:
  - Levels are ordered, not evenly spaced, so a mean between two of them names neither.
  - It scores what the report says, not what is happening.
failure_path: A spread-out distribution or a failed call goes to review, as the highest level does.
rollback: Have the person on call set each priority, and pin the previous version.
runbooks: [egress-denied, key-leaked, budget-breached, pack-rollback]
