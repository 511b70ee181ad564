schema: synapse.pattern/1
id: same-subject-batch
version: 1.0.0
description: Ask a score, a choice and a noul about one record, in one request.
status: stable
primitive: mixed
privacy_class: internal
ruleset: ruleset.yaml@sha256:b676a139dfea241b48cc8eaaa5295fc1927cf91fcada90a3819befdbd93c1083
bindings:
  recorded: ../bindings/recorded.yaml@sha256:7a7b1e17560ed1404bc0b0c601c8dd201b106661e322d2084953d6cb71a6fc5d
  local: ../bindings/local.yaml@sha256:116e2cc4d32480b74d529c6ca2d275cccd1beaa221309d2aac905e101035a033
  live: ../bindings/live.yaml@sha256:5e6f6db89f7367a02cd237b5e5d42f36a2bd68634984c2c772930e3837ffb2ce
fixtures: fixtures.yaml
egress_fields: [/summary]
candidate_policy: The three teams are fixed. Every question is about one subject; a batch that mixes subjects
  makes no request.
live_limits:
  max_calls: 4
  max_tokens: 4000
  max_usd: 0.01
  max_attempts: 2
  deadline_ms: 20000
smoke: {fixture: late-parcel, calls: 3}
limitations:
  - One unsure answer sends the whole record to review.
  - Usage belongs to the request, and cannot be split between its questions.
failure_path: A failed request leaves all three answers unaccepted, and the record goes to review.
rollback: Triage by hand, and pin the previous version.
runbooks: [egress-denied, key-leaked, budget-breached, pack-rollback]
