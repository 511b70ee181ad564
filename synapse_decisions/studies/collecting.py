"""Preparing, previewing and collecting a study. Only `collect` reads a key or sends anything."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout
from msgspec import Struct

from synapse_decisions.config.environment import read_secret
from synapse_decisions.core.answers import Usage
from synapse_decisions.core.errors import ConsentError, InputError
from synapse_decisions.core.ledger import Spend
from synapse_decisions.evaluation.labelled import Labelled
from synapse_decisions.port.api import DecisionPort
from synapse_decisions.providers.base import Plan
from synapse_decisions.studies.approval import Approval, reservation, write_blank
from synapse_decisions.studies.budget import Budget, StudyLedger
from synapse_decisions.studies.journal import Journal
from synapse_decisions.studies.study import Study

SWITCH_VARIABLE = "SYNAPSE_DECISION_COLLECT"
APPROVAL_FILE = "approval.json"
MAX_FAILURES_IN_A_ROW = 3


class Status(Struct, frozen=True):
    study_sha256: str
    rows: int
    collected: int
    judged: int
    """Those collected, less any that the provider refused or found too long."""
    spent: Spend
    approval: Approval | None
    """The one that fixed the budget."""
    repairs: int
    counter: str
    to_reserve: Usage | None = None
    """For one call on each remaining row."""
    stopped: str | None = None


def prepare(labelled: Labelled, port: DecisionPort, folder: Path, *, synthetic: bool) -> Study:
    """Freeze a study in a run folder, beside a blank approval."""
    if not synthetic:
        raise ConsentError(
            "A study must be synthetic. If no row is about real people or records, pass --synthetic."
        )
    study = Study.prepare(labelled, port)
    study.save(folder)
    if not (folder / APPROVAL_FILE).exists():
        write_blank(folder / APPROVAL_FILE, study.sha256)
    return study


class Collection:
    """A run folder, and the budget of the study in it."""

    def __init__(self, folder: Path, home: Path) -> None:
        self._folder, self.study = folder, Study.load(folder)
        self._sha256 = self.study.sha256
        self._budget = Budget(home, self._sha256)

    def status(self, *, to_reserve: Usage | None = None, stopped: str | None = None) -> Status:
        journal, rows = Journal(self._folder, self.study), len(self.study.cases)
        counter = self._budget.read(calls_seen=journal.calls)
        return Status(
            study_sha256=self._sha256,
            rows=rows,
            collected=rows - len(journal.remaining()),
            judged=sum(entry.judged for entry in journal.entries.values()),
            spent=counter.spent if counter else Spend(),
            approval=counter.approval if counter else None,
            repairs=counter.repairs if counter else 0,
            counter=str(self._budget.path),
            to_reserve=to_reserve,
            stopped=stopped,
        )

    def preview(self, port: DecisionPort, approval_path: Path | None = None) -> tuple[list[Plan], Status]:
        """What remains to be sent, priced if there is an approval. It fixes no budget."""
        approval = Approval.load(approval_path, self._sha256) if approval_path else None
        plan_of = self._plans(port)
        plans = [plan_of[case.index] for case in Journal(self._folder, self.study).remaining()]
        return plans, self.status(to_reserve=sum((reservation(plan, approval) for plan in plans), Usage()))

    def collect(
        self, port: DecisionPort, approval_path: Path | None, on_row: Callable[[], object] = lambda: None
    ) -> Status:
        """Ask the remaining rows one at a time, so that a crash loses at most one paid answer."""
        approval, plan_of = self._admit(approval_path), self._plans(port)
        with self._alone():
            journal = Journal(self._folder, self.study)
            self._budget.open(approval, calls_seen=journal.calls)
            journal.compact()
            try:
                stopped = self._ask(port, approval, plan_of, journal, on_row)
            finally:
                journal.compact()
        return self.status(stopped=stopped)

    def repair(self, approval_path: Path, spent: Spend) -> Status:
        approval = Approval.load(approval_path, self._sha256)
        self._budget.repair(approval, spent, calls_seen=Journal(self._folder, self.study).calls)
        return self.status()

    def _admit(self, approval_path: Path | None) -> Approval:
        if self.study.is_public:
            raise ConsentError(
                "This study holds rows of the public demo, which a provider may have seen, so it is never "
                "collected. Use --dry-run, or prepare a study of your own."
            )
        if read_secret(SWITCH_VARIABLE) != "1":
            raise ConsentError(f"Collecting spends money, so it is off. Set {SWITCH_VARIABLE}=1 to allow it.")
        if approval_path is None:
            raise ConsentError(f"Fill in {self._folder / APPROVAL_FILE}, and pass it with --approval.")
        return Approval.load(approval_path, self._sha256)

    def _plans(self, port: DecisionPort) -> dict[int, Plan]:
        return {case.index: plan for case, plan in zip(self.study.cases, self.study.plans(port), strict=True)}

    @contextmanager
    def _alone(self) -> Iterator[None]:
        try:
            held = FileLock(self._folder / ".lock").acquire(blocking=False)
        except Timeout:
            raise InputError(f"Another process is collecting into {self._folder}. Wait for it.") from None
        with held:
            yield

    def _ask(
        self,
        port: DecisionPort,
        approval: Approval,
        plan_of: dict[int, Plan],
        journal: Journal,
        on_row: Callable[[], object],
    ) -> str | None:
        """Why some rows are still to be collected, if any are."""
        failures, problem = 0, None
        for case in journal.remaining():
            ledger = StudyLedger(self._budget, approval, reservation(plan_of[case.index], approval))
            decision = port.using(ledger=ledger).submit(case.request, bulk=True).result()
            [answer] = decision.answers.values()
            final = decision.usage.calls > 0 and journal.append(case, decision).final
            on_row()
            failures, problem = (0, problem) if final else (failures + 1, answer.detail)
            if ledger.breach:
                return f"The provider reported usage past the ceiling of {ledger.breach}."
            if answer.reason == "budget_exhausted" or failures == MAX_FAILURES_IN_A_ROW:
                break
        return problem
