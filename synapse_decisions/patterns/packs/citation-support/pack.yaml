schema: synapse.pattern/1
id: citation-support
version: 1.0.0
description: Check that a cited source supports the claim that cites it.
status: stable
primitive: noul
privacy_class: confidential
ruleset: ruleset.yaml@sha256:33b57ec38486ccc159a2fa18fbfb758cd2734e27ece178996ee62b64854cd2ea
bindings:
  recorded: ../bindings/recorded.yaml@sha256:7a7b1e17560ed1404bc0b0c601c8dd201b106661e322d2084953d6cb71a6fc5d
  local: ../bindings/local.yaml@sha256:116e2cc4d32480b74d529c6ca2d275cccd1beaa221309d2aac905e101035a033
  live: ../bindings/live.yaml@sha256:5e6f6db89f7367a02cd237b5e5d42f36a2bd68634984c2c772930e3837ffb2ce
fixtures: fixtures.yaml
egress_fields: [/claim, /source]
candidate_policy: The one source is the only candidate. Locators are compared locally, and never sent.
live_limits:
  max_calls: 2
  max_tokens: 2000
  max_usd: 0.01
  max_attempts: 2
  deadline_ms: 10000
smoke: {fixture: bridge-closed, calls: 1}
limitations:
  - Support is judged from the given text alone, which may itself be wrong.
  - A claim with several facts, or with arithmetic in it, is often left to review.
failure_path: An unsure or failed check goes to review, and the citation stays unpublished.
rollback: Mark every citation as unchecked, and pin the previous version.
runbooks: [egress-denied, key-leaked, budget-breached, pack-rollback]
