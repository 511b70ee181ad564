"""Reading calibrations: those that ship with the catalogue, and the files that `calibrate` writes."""

import os
from functools import cache
from pathlib import Path

import msgspec

from synapse_decisions.config.files import atomic_write, read_bounded
from synapse_decisions.core.answers import Step
from synapse_decisions.core.errors import InputError, IntegrityError
from synapse_decisions.core.hashing import digest
from synapse_decisions.core.limits import MAX_INPUT_BYTES
from synapse_decisions.core.values import check_version, convert, parse_json
from synapse_decisions.judging.calibration import DefaultCalibration
from synapse_decisions.judging.fit import Fit
from synapse_decisions.models.catalogue import catalogue

SHIPPED = Path(__file__).with_name("calibrations.json")


@cache
def shipped_calibrations() -> dict[tuple[str | None, str], tuple[DefaultCalibration, str]]:
    """Each calibration with its hash, by manifest hash and type of question, or "answer"."""
    by_name = msgspec.json.decode(SHIPPED.read_bytes(), type=dict[str, dict[str, DefaultCalibration]])
    return {
        (catalogue()[name].manifest.sha256, kind): (calibration, digest(calibration))
        for name, kinds in by_name.items()
        for kind, calibration in kinds.items()
    }


def shipped_for(step: Step, kind: str) -> DefaultCalibration | None:
    return shipped_calibrations().get((step.manifest_sha256, kind), (None, None))[0]


def answer_judge(step: Step) -> DefaultCalibration | None:
    """The curves for assistants' answers, which the evidence models of `local` and `local-fast` have."""
    return shipped_for(step, "answer")


def load_fit(path: str | os.PathLike[str]) -> Fit:
    data, _ = read_bounded(Path(path), MAX_INPUT_BYTES, InputError)
    document = parse_json(data, str(path))
    check_version(document, Fit, str(path), InputError)
    fit = convert(document, Fit, f"{path} is not a file from `calibrate`")
    if fit.sha256 != digest(fit.questions):
        raise IntegrityError(f"The calibration {path} was changed after it was made. Run `calibrate` again.")
    return fit


def save_fit(fit: Fit, path: str | os.PathLike[str]) -> None:
    with atomic_write(Path(path)) as file:
        file.write(msgspec.json.encode(fit) + b"\n")
