"""Remedies in the tools' words: an agent can pass arguments, but no flag and no command."""

from synapse_decisions.core.messages import Terms
from synapse_decisions.serving.wording import OPERATORS_REMEDIES

MAX_CHARACTERS = 1500
_BAD = '`policy`: {{"questions": {{"{question}": {{"bad": ["%s"]}}}}}}'
TERMS = Terms(
    remedies=OPERATORS_REMEDIES
    | {
        "run_unfinished": 'Call decision_map with `resume`: "{run}".',
        "run_stored": "The run is stored: export it with decision_results.",
        "too_long": "pass `long` to read it in passages.",
        "no_fields": "Give `project`.",
        "no_bad_answer": f"Name one with {_BAD % '{answer}'}.",
        "no_policy": f"Confirm that with {_BAD % 'true'}, or turn it round with {_BAD % 'false'}.",
        "other_fit": "Resume it on a server that has the same calibration as it had, if any.",
    },
    hides_prose=True,
)


def cut(text: str, most: int = MAX_CHARACTERS) -> str:
    return text if len(text) <= most else text[:most] + "…"
