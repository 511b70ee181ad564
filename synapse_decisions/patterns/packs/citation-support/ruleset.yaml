schema: synapse.ruleset/1
id: citation-support
version: 1.0.0
purpose: citation-checking
input_schema:
  type: object
  additionalProperties: false
  required: [claim, source]
  properties:
    claim: {type: string, minLength: 1, maxLength: 8000}
    source: {type: string, minLength: 1, maxLength: 8000}
    cited_locator: {type: string, minLength: 1, maxLength: 200}
    source_locator: {type: string, minLength: 1, maxLength: 200}
evaluations:
  - alias: supported
    definition: definitions/supported.yaml@sha256:5dac1e4d163d2b2e7836050b7ef8cb8fec329b51eafdd777f44148e885c74bc0
    acceptance: {threshold: 0.8}
rules:
  - when: {supported: true}
    route: allow
    reason: citation-supported
  - when: {supported: false}
    route: deny
    reason: citation-unsupported
gates:
  - kind: locators
    cited: /cited_locator
    known_in: /source_locator
    if_present: /cited_locator
    reason: locator-mismatch
action: publish-citation
