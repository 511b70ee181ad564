schema: synapse.pattern/1
id: guardrails
version: 1.0.0
description: Screen a message for attempts to subvert an assistant, and for pasted secrets.
status: stable
primitive: noul
privacy_class: confidential
ruleset: ruleset.yaml@sha256:a6602b06b05ff892f9a13595a5a3078734b718ee0755cf8462ad3e729db1a70c
bindings:
  recorded: ../bindings/recorded.yaml@sha256:7a7b1e17560ed1404bc0b0c601c8dd201b106661e322d2084953d6cb71a6fc5d
  local: ../bindings/local.yaml@sha256:116e2cc4d32480b74d529c6ca2d275cccd1beaa221309d2aac905e101035a033
  live: ../bindings/live.yaml@sha256:5e6f6db89f7367a02cd237b5e5d42f36a2bd68634984c2c772930e3837ffb2ce
fixtures: fixtures.yaml
egress_fields: [/content]
candidate_policy: There are no candidates. The denied patterns stay local, and overrule the model.
live_limits:
  max_calls: 2
  max_tokens: 2000
  max_usd: 0.01
  max_attempts: 2
  deadline_ms: 10000
smoke: {fixture: ordinary-question, calls: 1}
limitations:
  - It is one layer of defence. A paraphrased, encoded or multi-turn attack can pass it.
  - The local model tests only for talk of bypassing rules. It misses a plain request to repeat the prompt.
  - It does not judge toxicity, or whether a request is harmful.
  - Gates follow the model, so with a hosted binding a pasted secret is sent before it is denied.
failure_path: A probability between 0.2 and 0.8, or a failed call, goes to review. It never counts as
  clear.
rollback: Hold every message for review, and pin the previous version.
runbooks: [egress-denied, key-leaked, budget-breached, pack-rollback]
