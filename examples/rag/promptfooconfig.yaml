# Start `synapse-decisions serve`, then run `promptfoo eval -c examples/rag/promptfooconfig.yaml`.
description: Answers are supported by their sources

# Your own prompt and provider go here. The echo provider returns the prompt as its answer.
prompts: ["{{answer}}"]
providers: [echo]

defaultTest:
  options:
    # Without this, promptfoo makes a separate test of each item in `sources`.
    disableVarExpansion: true
  assert:
    - type: javascript
      value: file://supported.mjs
      metric: supported

tests:
  - description: A supported answer passes
    vars:
      question: Is the shop open on Sundays?
      sources: [Refunds are paid within five days., The shop is closed on Sundays.]
      answer: The shop is closed on Sundays.
  - description: A wrong answer fails, as this one is meant to
    vars:
      question: Is the shop open on Sundays?
      sources: [Refunds are paid within five days., The shop is closed on Sundays.]
      answer: The shop is open on Sundays.
