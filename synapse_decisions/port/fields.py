"""A question that names fields of a long structured state is about those fields alone.

The longest is read in passages, and each passage takes its place beside the others.
"""

from collections.abc import Mapping
from dataclasses import dataclass

from synapse_decisions.core.questions import Noul, Relation
from synapse_decisions.core.request import Request
from synapse_decisions.core.sources import Source, Sources
from synapse_decisions.core.values import is_blank
from synapse_decisions.providers.local.typed.references import claim_and_source, named_in
from synapse_decisions.text.state import Renderer


@dataclass(frozen=True, slots=True)
class NamedFields:
    longest: str
    sources: Sources
    """The longest field's text."""
    others: Mapping[str, str]

    def around(self, passage: str) -> dict[str, str]:
        return {**self.others, self.longest: passage}


def named_fields(request: Request) -> dict[str, NamedFields]:
    """By question, for those that name any."""
    render, by_field, found = Renderer(), dict[str, Sources](), {}
    for key, question in request.questions.items():
        if isinstance(question, Relation) or not (named := named_in(request.content, question)):
            continue
        texts = {name: render(value) for name, value in named.items()}
        wording = question.instructions if isinstance(question, Noul) else None
        check = claim_and_source(request.content, wording, render) if isinstance(wording, str) else None
        # A claim is read whole: support for a part of it would pass for support of it all.
        divisible = [name for name in texts if not check or name != check[0]] or list(texts)
        longest = max(divisible, key=lambda name: len(texts[name]))
        text = texts.pop(longest)
        if longest not in by_field:
            by_field[longest] = Sources([Source(longest, render(None) if is_blank(text) else text)])
        found[key] = NamedFields(longest, by_field[longest], texts)
    return found
