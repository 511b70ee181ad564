"""`Rulesets`: the evaluator, with receipts and the review queue around it."""

import os
from typing import TYPE_CHECKING, Self

import msgspec

from synapse_decisions.core.closing import Closing
from synapse_decisions.core.hashing import digest
from synapse_decisions.core.ledger import Ledger
from synapse_decisions.core.locks import Lock
from synapse_decisions.core.question_format import to_jev
from synapse_decisions.port.pool import PortPool
from synapse_decisions.rulesets.evaluator import Evaluator
from synapse_decisions.rulesets.invocation import Invocation, load_request
from synapse_decisions.rulesets.receipts import Receipts, read_key
from synapse_decisions.rulesets.results import RulesetResult

if TYPE_CHECKING:
    from synapse_decisions.store.api import Store


class Rulesets(Closing):
    """Runs invocations on warm providers. It is safe to share between threads."""

    def __init__(self, ports: PortPool, *, queue: bool = True, store: "Store | None" = None) -> None:
        self._ports, self._queue = ports, queue
        self._store, self._owns_store = store, store is None
        self._lock = Lock()

    @classmethod
    def open(
        cls,
        *,
        queue: bool = True,
        store: "Store | None" = None,
        calibration: str | os.PathLike[str] | None = None,
        offline: bool = False,
        workspace: str | os.PathLike[str] | None = None,
    ) -> Self:
        """What is routed to review is queued in `store`, else in the default store, unless `queue` is off."""
        ports = PortPool.open(calibration=calibration, offline=offline, workspace=workspace)
        return cls(ports, queue=queue, store=store)

    def run(
        self,
        invocation: Invocation | str | os.PathLike[str],
        *,
        ledger: Ledger | None = None,
        batch: bool = True,
        deadline: float | None = None,
    ) -> RulesetResult:
        """Evaluate an invocation or a request file, or replay its receipt. The options are `Evaluator`'s."""
        invocation = invocation if isinstance(invocation, Invocation) else load_request(invocation)
        settings, config = invocation.receipts, self._ports.config
        receipts = Receipts(settings.folder, read_key(settings, invocation, config)) if settings else None
        evaluator = Evaluator(invocation, self._ports, ledger=ledger, batch=batch, deadline=deadline)

        def evaluate() -> RulesetResult:
            result = evaluator.evaluate()
            if result.route == "review" and self._queue:
                return self._enqueue(invocation, result, evaluator)
            return result

        return receipts.once(invocation.id, self._content(invocation), evaluate) if receipts else evaluate()

    def _content(self, invocation: Invocation) -> str:
        fit = self._ports.fit
        return digest([invocation.content_sha256(), fit and fit.sha256])

    def _enqueue(self, invocation: Invocation, result: RulesetResult, evaluator: Evaluator) -> RulesetResult:
        from synapse_decisions.store.api import Store
        from synapse_decisions.store.reviews import Case, Reviews

        with self._lock:
            store = self._store = self._store or Store.open()
        assert result.result is not None, "only a deny comes before the evaluations"
        workflow = invocation.workflow
        arguments = workflow.arguments(invocation.input)
        case = Case(
            invocation=result.invocation,
            subject=str(result.subject),
            ruleset=result.pins.ruleset.id,
            reason=result.reason,
            detail=result.detail,
            action=result.action.name,
            selected=result.selected,
            pins=msgspec.to_builtins(result.pins),
            evaluations=msgspec.to_builtins(result.result.evaluations),
            questions={alias: to_jev(item.question) for alias, item in workflow.items.items()},
            arguments=tuple(arguments),
        )
        review = Reviews(store).add(
            self._content(invocation),
            case,
            result.result.decisions,
            evaluator.projected_input() | arguments,
            expires_s=workflow.ruleset.review_expires_s,
        )
        return msgspec.structs.replace(result, review=review)

    def close(self) -> None:
        self._ports.close()
        if self._store and self._owns_store:
            self._store.close()
