schema: synapse.ruleset/1
id: bounded-classification
version: 1.0.0
purpose: feedback-labelling
input_schema:
  type: object
  additionalProperties: false
  required: [text]
  properties:
    text: {type: string, minLength: 1, maxLength: 8000}
    allowed_options:
      type: array
      minItems: 1
      maxItems: 20
      items: {type: string, minLength: 1, maxLength: 200}
evaluations:
  - alias: label
    definition: definitions/label.yaml@sha256:9894e9920b64459bb573cc47d8afac7203be48b720f5260fbcc1d66fbc95a815
    acceptance: {threshold: 0.8}
rules:
  - when: {label: [bug, feature, praise]}
    route: allow
    reason: labelled
    select: {answer: label}
  - when: {label: other}
    route: review
    reason: no-label-fits
gates:
  - kind: candidates
    allowed_in: /allowed_options
    if_present: /allowed_options
    reason: option-not-allowed
action: apply-label
