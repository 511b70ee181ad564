schema: synapse.pattern/1
id: candidate-selection
version: 1.0.0
description: Select the one candidate whose evidence meets the criteria.
status: stable
primitive: noul
privacy_class: internal
ruleset: ruleset.yaml@sha256:b78ca0cb320b0a938960e0732c09ac41a676ae5922a7d0529d6fa09e2f280dbe
bindings:
  recorded: ../bindings/recorded.yaml@sha256:7a7b1e17560ed1404bc0b0c601c8dd201b106661e322d2084953d6cb71a6fc5d
  local: ../bindings/local.yaml@sha256:116e2cc4d32480b74d529c6ca2d275cccd1beaa221309d2aac905e101035a033
  live: ../bindings/live.yaml@sha256:5e6f6db89f7367a02cd237b5e5d42f36a2bd68634984c2c772930e3837ffb2ce
fixtures: fixtures.yaml
egress_fields:
  - /task
  - /criteria
  - /candidates/0/evidence
  - /candidates/1/evidence
  - /candidates/2/evidence
  - /candidates/3/evidence
candidate_policy: The caller lists up to four candidates. Each is judged on its own evidence, its id stays
  local, and a tie goes to review.
live_limits:
  max_calls: 5
  max_tokens: 5000
  max_usd: 0.01
  max_attempts: 2
  deadline_ms: 25000
smoke: {fixture: sole-candidate, calls: 1}
limitations:
  - Write the criteria as one statement about a candidate.
  - It tests each candidate against the criteria, and does not rank those that pass.
  - Evidence is taken at its word.
failure_path: If any candidate is unsure or unjudged, nothing is selected and the task goes to review.
rollback: Show the caller the whole list, and pin the previous version.
runbooks: [egress-denied, key-leaked, budget-breached, pack-rollback]
