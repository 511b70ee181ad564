schema: synapse.pattern/1
id: durable-review
version: 1.0.0
description: Hold a request for money in the review queue until a person decides.
status: experimental
primitive: noul
privacy_class: confidential
ruleset: ruleset.yaml@sha256:8864cf6aaa53215307bf2afac79155bb3e72a227371a223bea9b31dc804c8f2a
bindings:
  recorded: ../bindings/recorded.yaml@sha256:7a7b1e17560ed1404bc0b0c601c8dd201b106661e322d2084953d6cb71a6fc5d
  local: ../bindings/local.yaml@sha256:116e2cc4d32480b74d529c6ca2d275cccd1beaa221309d2aac905e101035a033
  live: ../bindings/live.yaml@sha256:5e6f6db89f7367a02cd237b5e5d42f36a2bd68634984c2c772930e3837ffb2ce
fixtures: fixtures.yaml
egress_fields: [/item]
candidate_policy: There are no candidates. Only a reviewer approves, and only the host's executor acts.
live_limits:
  max_calls: 2
  max_tokens: 2000
  max_usd: 0.01
  max_attempts: 2
  deadline_ms: 10000
smoke: {fixture: refund-request, calls: 1}
limitations:
  - The playground queues an item only with --queue.
  - An item expires after seven days.
  - After a crash in mid-effect, the host has to find out whether the effect happened.
failure_path: An unsure or failed call is queued too. A rejected or expired item has no effect.
rollback: Stop resuming, reject what is pending, and pin the previous version.
runbooks:
  - egress-denied
  - key-leaked
  - budget-breached
  - receipt-damaged
  - pack-rollback
