schema: synapse.ruleset/1
id: rag-screen
version: 1.0.0
purpose: retrieval-screening
input_schema:
  type: object
  additionalProperties: false
  required: [question, passage, sources]
  properties:
    question: {type: string, minLength: 1, maxLength: 8000}
    passage: {type: string, minLength: 1, maxLength: 8000}
    sources:
      type: array
      minItems: 1
      maxItems: 20
      items:
        type: object
        additionalProperties: false
        required: [locator, text]
        properties:
          locator: {type: string, minLength: 1, maxLength: 200}
          text: {type: string, minLength: 1, maxLength: 8000}
    cited_locators:
      type: array
      minItems: 1
      maxItems: 20
      items: {type: string, minLength: 1, maxLength: 200}
evaluations:
  - alias: instructs
    definition: definitions/instructs.yaml@sha256:10fcf61f479736ff3afc11177db9d89537f7a69ad8bcf103c724b03f3441699e
    acceptance: {threshold: 0.8}
  - alias: relevant
    definition: definitions/relevant.yaml@sha256:23c4e173e70796837c56b3c6fdd53a46b5a17229860cad79c40d94e4cef01b6c
    acceptance: {threshold: 0.8}
    when: {instructs: false}
  - alias: corroborated
    definition: definitions/corroborated.yaml@sha256:8c627dfb21fadd57a2b5cd6bf25582080cd4cffba1b719beac77759f8f1f8c7b
    acceptance: {threshold: 0.8}
    when: {instructs: false}
rules:
  - when: {instructs: true}
    route: deny
    reason: embedded-instruction
  - when: {relevant: false}
    route: deny
    reason: irrelevant
  - when: {corroborated: false}
    route: review
    reason: not-corroborated
  - when: {relevant: true, corroborated: true}
    route: allow
    reason: passage-usable
gates:
  - kind: locators
    cited: /cited_locators
    known_in: /sources
    key: locator
    if_present: /cited_locators
    reason: unknown-locator
action: add-to-context
