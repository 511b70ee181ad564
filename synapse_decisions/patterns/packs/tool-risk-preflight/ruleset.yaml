schema: synapse.ruleset/1
id: tool-risk-preflight
version: 1.0.0
purpose: tool-preflight
input_schema:
  type: object
  additionalProperties: false
  required: [tool_name, arguments, purpose]
  properties:
    tool_name: {type: string, minLength: 1, maxLength: 200}
    arguments: {type: object}
    purpose: {type: string, minLength: 1, maxLength: 8000}
evaluations:
  - alias: effect
    definition: definitions/effect.yaml@sha256:c079d7de1ebe820e1a94840662d5b83b775e0bcce56dbf31c3edd07bf98a9c6d
    acceptance: {threshold: 0.8}
rules:
  - when: {effect: read}
    route: allow
    reason: read-only
  - when: {effect: write}
    route: review
    reason: has-side-effects
  - when: {effect: destroy}
    route: deny
    reason: destructive
gates:
  - kind: denial
    input: /tool_name
    values: [run_shell, drop_database]
    reason: tool-denied
  - kind: denial
    input: /arguments
    patterns:
      - (^|[/\\])\.(ssh|aws|env)\b
      - \.\.[/\\]
      - \betc/+shadow\b
    reason: path-denied
  - kind: candidates
    input: /tool_name
    allowed: [search_docs, read_file]
    route: review
    reason: tool-needs-approval
  - kind: arguments
    input: /arguments
    name: /tool_name
    schemas:
      search_docs:
        type: object
        additionalProperties: false
        required: [query]
        properties:
          query: {type: string, minLength: 1, maxLength: 200}
          limit: {type: integer, minimum: 1, maximum: 50}
      read_file:
        type: object
        additionalProperties: false
        required: [path]
        properties:
          path: {type: string, minLength: 1, maxLength: 200}
      send_email:
        type: object
        additionalProperties: false
        required: [to, body]
        properties:
          to: {type: string, minLength: 1, maxLength: 200}
          body: {type: string, minLength: 1, maxLength: 8000}
      delete_records:
        type: object
        additionalProperties: false
        required: [table, filter]
        properties:
          table: {type: string, minLength: 1, maxLength: 200}
          filter: {type: string, minLength: 1, maxLength: 200}
    route: review
    reason: arguments-not-valid
action: call-tool
