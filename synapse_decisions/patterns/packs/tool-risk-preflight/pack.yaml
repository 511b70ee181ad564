schema: synapse.pattern/1
id: tool-risk-preflight
version: 1.0.0
description: Weigh an agent's tool call before the host decides to make it.
status: stable
primitive: choice
privacy_class: confidential
ruleset: ruleset.yaml@sha256:42ab3a368b6eb304521efdb73697165ff2429ea0c20dec3c47fc3591a42212e3
bindings:
  recorded: ../bindings/recorded.yaml@sha256:7a7b1e17560ed1404bc0b0c601c8dd201b106661e322d2084953d6cb71a6fc5d
  local: ../bindings/local.yaml@sha256:116e2cc4d32480b74d529c6ca2d275cccd1beaa221309d2aac905e101035a033
  live: ../bindings/live.yaml@sha256:5e6f6db89f7367a02cd237b5e5d42f36a2bd68634984c2c772930e3837ffb2ce
fixtures: fixtures.yaml
egress_fields: [/tool_name, /arguments, /purpose]
candidate_policy: Only search_docs and read_file can be allowed. Any other tool is reviewed at best, whatever
  the model says.
live_limits:
  max_calls: 2
  max_tokens: 2000
  max_usd: 0.01
  max_attempts: 2
  deadline_ms: 10000
smoke: {fixture: search-handbook, calls: 1}
limitations:
  - The purpose is written by the agent, and may be a lie.
  - 'Denied patterns are no sandbox: the host must still confine its tools.'
failure_path: An unsure or failed call goes to review, unless a denial applies.
rollback: Require approval for every tool call, and pin the previous version.
runbooks: [egress-denied, key-leaked, budget-breached, pack-rollback]
