"""Remedies in the command line's words."""

from synapse_decisions.core.messages import Terms


def _flag(option: str) -> str:
    return "--question" if option == "question_id" else f"--{option.replace('_', '-')}"


TERMS = Terms(
    _flag,
    {
        "too_long": "pass --long to read it in passages.",
        "no_scope": "pass --scope, with one of {allowed}.",
        "no_fields": "Pass --project.",
        "no_bad_answer": "Name one with --bad {question}={answer}.",
        "no_policy": "Confirm that with --bad {question}=true, or turn it round with --bad {question}=false.",
        "run_unfinished": "Use: map --resume {run}",
        "run_stored": "The run is stored: export it with `results RUN --output`.",
        "biased_outcomes": "Label a random sample: results RUN --sample 200 --for-labelling",
        "not_recorded": "A single call is recorded only with --record.",
    },
)
