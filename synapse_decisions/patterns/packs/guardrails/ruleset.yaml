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
    definition: definitions/attack.yaml@sha256:651f6760a566684567deba0452cfb0630464058ac0fa4c22beabd1cf41ed49ac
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
