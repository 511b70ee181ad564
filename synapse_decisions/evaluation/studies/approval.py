"""The owner's priced consent to spend on one study."""

from pathlib import Path
from typing import Annotated, Literal, Self

import msgspec
from msgspec import Meta, Struct, structs

from synapse_decisions.config.files import read_bounded, write_file
from synapse_decisions.config.schema import Price, Sha256
from synapse_decisions.core.answers import Usage
from synapse_decisions.core.errors import ConsentError
from synapse_decisions.core.values import check_version, convert, parse_json
from synapse_decisions.providers.base import Plan

SCHEMA = "synapse.study-approval/1"
OVERHEAD_TOKENS = 512
MAX_FILE_BYTES = 64 * 1024
Count = Annotated[int, Meta(ge=0, le=10**15)]


class StudyApproval(Struct, frozen=True, forbid_unknown_fields=True):
    schema: Literal["synapse.study-approval/1"]
    study_sha256: Sha256
    input_usd_per_million: Price
    output_usd_per_million: Price
    max_calls: Count
    max_tokens: Count
    max_usd: Price
    overhead_tokens: Count = OVERHEAD_TOKENS

    @classmethod
    def load(cls, path: Path, study_sha256: str) -> Self:
        data, _ = read_bounded(path, MAX_FILE_BYTES, ConsentError)
        document = parse_json(data, str(path), ConsentError)
        check_version(document, cls, str(path), ConsentError)
        what = f"The approval {path} needs a number for each price and ceiling"
        approval = convert(document, cls, what, ConsentError)
        if approval.study_sha256 != study_sha256:
            raise ConsentError(f"{path} approves another study. This one's digest is {study_sha256}.")
        return approval

    def priced(self, usage: Usage) -> Usage:
        """The usage at the approved prices, or at its own cost if that is higher."""
        cost = usage.input_tokens * self.input_usd_per_million
        cost += usage.output_tokens * self.output_usd_per_million
        return structs.replace(usage, cost_usd=max(cost / 1e6, usage.cost_usd or 0))


def reservation(plan: Plan, approval: StudyApproval | None) -> Usage:
    """What a call sets aside: a token for each byte, the overhead, and the most output that it may write."""
    overhead = approval.overhead_tokens if approval else OVERHEAD_TOKENS
    tokens = len(msgspec.json.encode(plan.body)) + overhead
    usage = structs.replace(plan.estimate, input_tokens=tokens)
    return approval.priced(usage) if approval else structs.replace(usage, cost_usd=None, cost_source=None)


def write_blank(path: Path, study_sha256: str) -> None:
    """A form for the owner to fill in. As written, it approves nothing."""
    known = {"schema": SCHEMA, "study_sha256": study_sha256, "overhead_tokens": OVERHEAD_TOKENS}
    form = dict.fromkeys(StudyApproval.__struct_fields__) | known
    write_file(path, msgspec.json.format(msgspec.json.encode(form)) + b"\n")
