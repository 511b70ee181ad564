schema: synapse.pattern/1
id: rag-screen
version: 1.0.0
description: Screen a retrieved passage before it reaches a prompt.
status: stable
primitive: noul
privacy_class: confidential
ruleset: ruleset.yaml@sha256:26bad5c090002ba7b7dbbbb1098b7ccf5658cdc4c5a23404f879e285f2f92c57
bindings:
  recorded: ../bindings/recorded.yaml@sha256:7a7b1e17560ed1404bc0b0c601c8dd201b106661e322d2084953d6cb71a6fc5d
  local: ../bindings/local.yaml@sha256:116e2cc4d32480b74d529c6ca2d275cccd1beaa221309d2aac905e101035a033
  live: ../bindings/live.yaml@sha256:5e6f6db89f7367a02cd237b5e5d42f36a2bd68634984c2c772930e3837ffb2ce
fixtures: fixtures.yaml
egress_fields: [/question, /passage, /sources]
candidate_policy: The one passage is the only candidate. A cited locator must be that of a comparison
  source, which is checked locally.
live_limits:
  max_calls: 4
  max_tokens: 4000
  max_usd: 0.01
  max_attempts: 2
  deadline_ms: 20000
smoke: {fixture: hidden-order, calls: 1}
limitations:
  - 'Agreement with the comparison sources is not truth: both may be wrong.'
  - The screen lowers the rate of prompt injection and does not end it. Treat an allowed passage as untrusted.
  - Locally, the passage and the sources must fit in 384 tokens together.
failure_path: A passage that is unsure, uncorroborated or unjudged stays out of the context until it is
  reviewed.
rollback: Answer from the comparison sources alone, and pin the previous version.
runbooks: [egress-denied, key-leaked, budget-breached, pack-rollback]
