"""Prometheus metrics. Every label comes from the server's own words, never from a request."""

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

from synapse_decisions.core.answers import Decision
from synapse_decisions.core.ledger import Ledger
from synapse_decisions.serving.http.admission import Admission

_SECONDS = (0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 180)


class ServerMetrics:
    def __init__(self, admission: Admission, ledger: Ledger) -> None:
        self.registry = own = CollectorRegistry()
        ProcessCollector(registry=own)
        self._requests = Counter("synapse_requests", "Replies sent.", ["route", "status"], registry=own)
        self._seconds = Histogram(
            "synapse_request_seconds", "Time to a reply.", ["route"], buckets=_SECONDS, registry=own
        )
        self._answers = Counter(
            "synapse_answers", "Answers, and abstentions by reason.", ["alias", "outcome"], registry=own
        )
        self._tokens = Counter("synapse_input_tokens", "Tokens that models read.", ["alias"], registry=own)
        held = Gauge("synapse_requests_held", "Requests that are queued or running.", registry=own)
        held.set_function(lambda: admission.requests)
        spent = Gauge("synapse_hosted_usd", "Dollars spent or reserved on hosted calls.", registry=own)
        spent.set_function(lambda: ledger.spent.usd)

    def count_reply(self, route: str, status: int, seconds: float) -> None:
        self._requests.labels(route, status).inc()
        self._seconds.labels(route).observe(seconds)

    def count_decision(self, alias: str, decision: Decision) -> None:
        self._tokens.labels(alias).inc(decision.usage.input_tokens)
        for answer in decision.answers.values():
            self._answers.labels(alias, answer.reason or "answered").inc()
