schema: synapse.ruleset/1
id: same-subject-batch
version: 1.0.0
purpose: ticket-triage
input_schema:
  type: object
  additionalProperties: false
  required: [summary]
  properties:
    summary: {type: string, minLength: 1, maxLength: 8000}
evaluations:
  - alias: urgency
    definition: definitions/urgency.yaml@sha256:94bc2bbe5454639c15701ed20952e746af65f3455e19e63278f0af2a884530e4
    acceptance: {threshold: 0.8, max_dispersion: 0.5}
  - alias: team
    definition: definitions/team.yaml@sha256:d59b2647d7dbc83ba367890ce96f269d787f4d4621ff9b5e5d785037169a25ad
    acceptance: {threshold: 0.8}
  - alias: legal
    definition: definitions/legal.yaml@sha256:7980f9e47e2a4aeac19376f5b7ad731ace8b64e34b00c7f48ef64591df592d6e
    acceptance: {threshold: 0.8}
rules:
  - when: {legal: true}
    route: review
    reason: legal-threat
  - when: {urgency: 1}
    route: review
    reason: urgent
  - when:
      urgency: 0
      team: [billing, delivery, product]
      legal: false
    route: allow
    reason: triaged
    select: {answer: team}
gates:
  - kind: candidates
    allowed: [billing, delivery, product]
    reason: team-not-allowed
action: assign-team
