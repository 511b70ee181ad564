schema: synapse.ruleset/1
id: candidate-selection
version: 1.0.0
purpose: candidate-selection
input_schema:
  type: object
  additionalProperties: false
  required: [task, criteria, candidates]
  properties:
    task: {type: string, minLength: 1, maxLength: 8000}
    criteria: {type: string, minLength: 1, maxLength: 8000}
    candidates:
      type: array
      minItems: 1
      maxItems: 4
      items:
        type: object
        additionalProperties: false
        required: [id, evidence]
        properties:
          id: {type: string, minLength: 1, maxLength: 200}
          evidence: {type: string, minLength: 1, maxLength: 8000}
evaluations:
  - alias: first
    definition: definitions/meets.yaml@sha256:bd7ff476f54ddf8901e8990caf721c830d1dfbf6bc585d0eff67ad0913b3f770
    acceptance: {threshold: 0.8}
    inputs: {evidence: /candidates/0/evidence}
  - alias: second
    definition: definitions/meets.yaml@sha256:bd7ff476f54ddf8901e8990caf721c830d1dfbf6bc585d0eff67ad0913b3f770
    acceptance: {threshold: 0.8}
    inputs: {evidence: /candidates/1/evidence}
    if_present: /candidates/1
  - alias: third
    definition: definitions/meets.yaml@sha256:bd7ff476f54ddf8901e8990caf721c830d1dfbf6bc585d0eff67ad0913b3f770
    acceptance: {threshold: 0.8}
    inputs: {evidence: /candidates/2/evidence}
    if_present: /candidates/2
  - alias: fourth
    definition: definitions/meets.yaml@sha256:bd7ff476f54ddf8901e8990caf721c830d1dfbf6bc585d0eff67ad0913b3f770
    acceptance: {threshold: 0.8}
    inputs: {evidence: /candidates/3/evidence}
    if_present: /candidates/3
rules:
  - when: {first: true}
    route: allow
    reason: candidate-selected
    select: {input: /candidates/0/id}
  - when: {second: true}
    route: allow
    reason: candidate-selected
    select: {input: /candidates/1/id}
  - when: {third: true}
    route: allow
    reason: candidate-selected
    select: {input: /candidates/2/id}
  - when: {fourth: true}
    route: allow
    reason: candidate-selected
    select: {input: /candidates/3/id}
gates:
  - kind: candidates
    allowed_in: /candidates
    key: id
    reason: unknown-candidate
action: engage-candidate
otherwise: {route: deny, reason: no-candidate-qualifies}
