"""A study's budget and what has been spent of it, kept outside every run folder and shared by processes."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal, TypeVar

import msgspec
from filelock import FileLock
from msgspec import Struct, structs

from synapse_decisions.config.files import write_file
from synapse_decisions.core.answers import Usage
from synapse_decisions.core.errors import ConsentError, InputError, IntegrityError
from synapse_decisions.core.hashing import digest
from synapse_decisions.core.ledger import Ledger, Spend
from synapse_decisions.core.values import decode_stored
from synapse_decisions.evaluation.studies.approval import StudyApproval

T = TypeVar("T")
LOCK_TIMEOUT_S = 30


class Counter(Struct, frozen=True, forbid_unknown_fields=True):
    approval: StudyApproval
    spent: Spend
    repairs: int = 0


class _Sealed(Struct, frozen=True, forbid_unknown_fields=True):
    schema: Literal["synapse.study-counter/1"]
    counter: Counter
    sha256: str


class CounterFile:
    """The first approval is kept both in the counter and beside it, so that losing either changes nothing."""

    def __init__(self, home: Path, study_sha256: str) -> None:
        self._folder, self._study_sha256 = home / "budgets" / study_sha256, study_sha256
        self.path, self._first = self._folder / "counter.json", self._folder / "approval.json"

    @contextmanager
    def locked(self) -> Iterator[None]:
        self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with FileLock(self._folder / "lock", timeout=LOCK_TIMEOUT_S):
            yield

    def read(self, *, calls_seen: int = 0) -> Counter | None:
        """None before the first approval. `calls_seen` is how many calls a run's own decisions prove."""
        begun = calls_seen or self._first.exists() or self.path.exists()
        counter = self._intact()
        if begun and (counter is None or counter.spent.calls < calls_seen):
            raise self._damaged()
        return counter

    def open(self, approval: StudyApproval, *, calls_seen: int) -> None:
        """Fix the budget if this is the first approval, and refuse it if it differs from the first."""
        with self.locked():
            counter = self.read(calls_seen=calls_seen)
            self._check_unchanged(approval, counter)
            self._write(counter or Counter(approval, Spend()))
            _save(self._first, approval)

    def ledger(self, approval: StudyApproval, reservation: Usage) -> Ledger:
        """The ledger for one case. Each call sets `reservation` aside, in place of the port's estimate."""
        return Ledger(
            max_calls=approval.max_calls,
            max_tokens=approval.max_tokens,
            max_usd=approval.max_usd,
            price=approval.priced,
            reservation=lambda estimate: reservation,
            storage=self._storage,
        )

    @contextmanager
    def _storage(self, ledger: Ledger) -> Iterator[None]:
        with self.locked():
            if (counter := self._intact()) is None:
                raise self._damaged()
            ledger.spent = counter.spent
            yield
            self._write(structs.replace(counter, spent=ledger.spent))

    def repair(self, approval: StudyApproval, spent: Spend, *, calls_seen: int) -> None:
        """Set the totals from the provider's own records. It never changes the budget or lowers a count."""
        with self.locked():
            counter = self._intact()
            self._check_unchanged(approval, counter)
            known = counter.spent if counter else Spend()
            calls = max(known.calls, calls_seen)
            if spent.calls < calls or spent.tokens < known.tokens or spent.usd < known.usd:
                raise InputError(
                    f"At least {calls} calls, {known.tokens} tokens and ${known.usd} are known to be spent. "
                    "A repair cannot go below that."
                )
            if counter is None and self.path.exists():
                self.path.replace(self.path.with_suffix(".damaged"))
            self._write(Counter(approval, spent, (counter.repairs if counter else 0) + 1))
            _save(self._first, approval)

    def _check_unchanged(self, approval: StudyApproval, counter: Counter | None) -> None:
        first = counter.approval if counter else _load(self._first, StudyApproval)
        if first is not None and first != approval:
            changed = [
                f"{name} was {value}"
                for name, value in structs.asdict(first).items()
                if value != getattr(approval, name)
            ]
            raise ConsentError(
                f"The first approval fixed this study's budget: {', '.join(changed)}. Restore it."
            )

    def _intact(self) -> Counter | None:
        sealed = _load(self.path, _Sealed)
        if sealed is None or sealed.sha256 != digest(sealed.counter):
            return None
        return sealed.counter if sealed.counter.approval.study_sha256 == self._study_sha256 else None

    def _write(self, counter: Counter) -> None:
        _save(self.path, _Sealed("synapse.study-counter/1", counter, digest(counter)))

    def _damaged(self) -> IntegrityError:
        return IntegrityError(
            f"The counter {self.path} is missing, damaged or out of date, so nothing more may be spent. "
            "Take the totals from the provider's own records, and run `collect repair`."
        )


def _load(path: Path, kind: type[T]) -> T | None:
    try:
        return decode_stored(path.read_bytes(), kind, str(path))
    except FileNotFoundError:
        return None


def _save(path: Path, record: Struct) -> None:
    write_file(path, msgspec.json.encode(record) + b"\n")
