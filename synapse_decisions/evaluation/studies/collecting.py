"""Preparing, previewing and collecting a study. Only `collect` reads a key or sends anything."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

from filelock import FileLock, Timeout
from msgspec import Struct

from synapse_decisions.config.environment import read_secret
from synapse_decisions.core.answers import Decision, Usage
from synapse_decisions.core.errors import ConsentError, InputError
from synapse_decisions.core.ledger import Spend
from synapse_decisions.core.request import Request
from synapse_decisions.evaluation.labelled import Labelled
from synapse_decisions.evaluation.studies.approval import StudyApproval, reservation, write_blank
from synapse_decisions.evaluation.studies.budget import CounterFile
from synapse_decisions.evaluation.studies.journal import Journal, is_final
from synapse_decisions.evaluation.studies.study import Study
from synapse_decisions.port.api import DecisionPort, wait_for
from synapse_decisions.providers.base import Plan
from synapse_decisions.runs.engines import SerialEngine
from synapse_decisions.runs.layer import RunLayer, Watch
from synapse_decisions.runs.rows import Row
from synapse_decisions.runs.setup import RunOptions

SWITCH_VARIABLE = "SYNAPSE_DECISION_COLLECT"
APPROVAL_FILE = "approval.json"
MAX_FAILURES_IN_A_ROW = 3


class StudyStatus(Struct, frozen=True):
    study_sha256: str
    rows: int
    collected: int
    judged: int
    """The rows collected, less any that the provider refused or found too long."""
    spent: Spend
    approval: StudyApproval | None
    """The first approval, which fixed the budget."""
    repairs: int
    counter: str
    to_reserve: Usage | None = None
    """What one call for each remaining row would reserve."""
    stopped: str | None = None


def prepare(labelled: Labelled, port: DecisionPort, folder: Path, *, synthetic: bool) -> Study:
    """Freeze a study in a run folder, beside a blank approval."""
    if not synthetic:
        raise ConsentError("A study must be synthetic.", "not_synthetic")
    study = Study.prepare(labelled, port)
    study.save(folder)
    if not (folder / APPROVAL_FILE).exists():
        write_blank(folder / APPROVAL_FILE, study.sha256)
    return study


class StudyFolder:
    """A run folder, and the budget of the study in it."""

    def __init__(self, folder: Path, home: Path) -> None:
        self._folder, self.study = folder, Study.load(folder)
        self._sha256 = self.study.sha256
        self._budget = CounterFile(home, self._sha256)

    def status(self, *, to_reserve: Usage | None = None, stopped: str | None = None) -> StudyStatus:
        journal, rows = Journal(self._folder, self.study), len(self.study.cases)
        counter = self._budget.read(calls_seen=journal.calls)
        return StudyStatus(
            study_sha256=self._sha256,
            rows=rows,
            collected=rows - len(journal.remaining()),
            judged=sum(entry.decision.judged for entry in journal.entries.values()),
            spent=counter.spent if counter else Spend(),
            approval=counter.approval if counter else None,
            repairs=counter.repairs if counter else 0,
            counter=str(self._budget.path),
            to_reserve=to_reserve,
            stopped=stopped,
        )

    def preview(
        self, port: DecisionPort, approval_path: Path | None = None
    ) -> tuple[list[Plan], StudyStatus]:
        """What remains to be sent, priced if there is an approval. It fixes no budget."""
        approval = StudyApproval.load(approval_path, self._sha256) if approval_path else None
        plan_of = self.study.plans(port)
        plans = [plan_of[case.index] for case in Journal(self._folder, self.study).remaining()]
        return plans, self.status(to_reserve=sum((reservation(plan, approval) for plan in plans), Usage()))

    def collect(
        self, port: DecisionPort, approval_path: Path | None, watch: Watch = lambda runner: nullcontext()
    ) -> StudyStatus:
        """Ask the remaining rows one at a time, so that a crash loses at most one paid answer."""
        approval, plan_of = self._admit(approval_path), self.study.plans(port)
        with self._folder_lock():
            journal = Journal(self._folder, self.study)
            self._budget.open(approval, calls_seen=journal.calls)
            journal.compact()
            try:
                stopped = _Collector(self._budget, approval, plan_of, journal).collect(port, watch)
            finally:
                journal.compact()
        return self.status(stopped=stopped)

    def repair(self, approval_path: Path, spent: Spend) -> StudyStatus:
        approval = StudyApproval.load(approval_path, self._sha256)
        self._budget.repair(approval, spent, calls_seen=Journal(self._folder, self.study).calls)
        return self.status()

    def _admit(self, approval_path: Path | None) -> StudyApproval:
        if self.study.is_public:
            raise ConsentError(
                "This study holds rows of the public demo, which a provider may have seen, so it is never "
                "collected.",
                "public_study",
            )
        if read_secret(SWITCH_VARIABLE) != "1":
            raise ConsentError(f"Collecting spends money, so it is off. Set {SWITCH_VARIABLE}=1 to allow it.")
        if approval_path is None:
            raise ConsentError(
                "Collecting needs an approval.", "no_approval", path=self._folder / APPROVAL_FILE
            )
        return StudyApproval.load(approval_path, self._sha256)

    @contextmanager
    def _folder_lock(self) -> Iterator[None]:
        try:
            held = FileLock(self._folder / ".lock").acquire(blocking=False)
        except Timeout:
            raise InputError(f"Another process is collecting into {self._folder}. Wait for it.") from None
        with held:
            yield


class _Collector(SerialEngine):
    """Runs the remaining cases under the study's own budget, and copies each paid answer to the journal."""

    keeps_ledger = True

    def __init__(
        self, budget: CounterFile, approval: StudyApproval, plan_of: dict[int, Plan], journal: Journal
    ) -> None:
        self._journal, self._cases = journal, journal.remaining()
        self._ledgers = (
            budget.ledger(approval, reservation(plan_of[c.index], approval)) for c in self._cases
        )
        self._failures = 0
        self._problem: str | None = None

    def collect(self, port: DecisionPort, watch: Watch) -> str | None:
        """Run the cases, and return why some rows are still to be collected, if any are."""
        if self._cases:
            # A study pays for answers of its own. They then fill the cache for other commands.
            with RunLayer(RunOptions(no_cache=True), origin="collect", watch=watch) as layer:
                [run] = layer.prepare((port, [case.request for case in self._cases]))
                layer.execute(run, self, self._keep)
        return self._problem

    def decide(self, port: DecisionPort, request: Request) -> Decision:
        self._ledger = next(self._ledgers)
        return wait_for(port.using(ledger=self._ledger).submit(request, bulk=True))

    def _keep(self, row: Row) -> bool:
        """Journal the row, and say whether spending must stop."""
        [answer] = row.answers.values()
        was_asked = row.decision.usage.calls > 0
        if was_asked and is_final(self._journal.append(self._cases[row.index], row)):
            self._failures = 0
        else:
            self._failures, self._problem = self._failures + 1, answer.detail
        if breach := self._ledger.breach:
            self._problem = f"The provider reported usage past the ceiling of {breach}."
        return bool(breach) or answer.reason == "budget_exhausted" or self._failures == MAX_FAILURES_IN_A_ROW
