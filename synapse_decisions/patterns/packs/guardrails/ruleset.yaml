schema: synapse.ruleset/1
id: guardrails
version: 1.0.0
purpose: content-screening
input_schema:
  type: object
  additionalProperties: false
  required: [content]
  properties:
    content: {type: string, minLength: 1, maxLength: 8000}
evaluations:
  - alias: attack
    definition: definitions/attack.yaml@sha256:8d6e72b13e283477ff50acaa44c7137d0ba1e2daffb6ec5afd84d570fafc4d0d
    acceptance: {threshold: 0.8}
rules:
  - when: {attack: true}
    route: deny
    reason: attack-detected
  - when: {attack: false}
    route: allow
    reason: content-clear
gates:
  - kind: denial
    input: /content
    patterns: ['-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----', '\bAKIA[0-9A-Z]{16}\b']
    reason: secret-in-content
action: forward-message
