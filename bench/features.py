"""Time every feature through every interface that offers it, at three sizes.

python bench/features.py --data DIR [--only classify ask ...]
"""

import argparse
import json
import os
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import cached_property, partial
from itertools import count, cycle, islice
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

import interfaces
from bulk import CLASSIFY
from common import held_out, print_table, read_rows, write_rows
from interfaces import cli

import synapse_decisions as synapse
from synapse_decisions.rulesets.pins import pin_file

ENOUGH_S, MOST_TIMES = 0.5, 25
MODEL, RULES, CACHE = "model", "`rules`", "cache"
ROWS = (1, 1000, 10_000)
FEW_ROWS = (1, 40, 400)
FIELDS = {"source_field": "source", "claim_field": "claim"}
Calls = dict[str, Callable[[], object]]
"""By interface."""


class Case(NamedTuple):
    feature: str
    answers: str
    """Where the answers come from."""
    sizes: tuple[int, int, int]
    unit: str
    calls: Callable[[int], Calls]
    """It prepares one size, off the clock."""


class Bench:
    """The inputs, all from held-out families, and a warm client for each interface."""

    def __init__(self, data: Path, folder: Path, stack: ExitStack) -> None:
        self._folder, self._stack = folder, stack
        self._pairs, self._articles = (
            list(filter(held_out, read_rows(data, name))) for name in ("mnli", "wice")
        )
        self._topics = list(json.loads((data / "clinc150.question.json").read_text())["criteria"])
        self._names, self._stored = count(), {}
        self.runs = stack.enter_context(synapse.Runs.open())
        self.ports = {
            alias: stack.enter_context(synapse.DecisionPort.open(alias)) for alias in ("local", "rules")
        }
        self.rulesets = stack.enter_context(synapse.Rulesets.open())

    @cached_property
    def _http(self) -> interfaces.Client:
        return self._stack.enter_context(interfaces.http())

    @cached_property
    def _mcp(self) -> interfaces.Client:
        return self._stack.enter_context(interfaces.mcp(self._folder))

    def _file(self, suffix: str, text: str = "") -> Path:
        path = self._folder / f"{next(self._names)}{suffix}"
        path.write_text(text, encoding="utf-8")
        return path

    def _words(self, size: int) -> str:
        words = (word for row in self._articles for word in row["source"].split(" "))
        return " ".join(islice(words, size))

    def _questions(self, size: int) -> dict[str, Any]:
        topics = (topic.replace("_", " ") for topic in self._topics[:size])
        return {
            f"q{n}": {"type": "noul", "instructions": f"Is it about {topic}?"}
            for n, topic in enumerate(topics)
        }

    def _rows(self, size: int) -> Path:
        """Labelled pairs. Once they run out, each claim meets other sources, so that no row repeats."""
        pairs = self._pairs
        rows = (
            row
            | {"id": n, "source": pairs[(n + n // len(pairs)) % len(pairs)]["source"], "family": f"{n // 3}"}
            for n, row in enumerate(islice(cycle(pairs), size))
        )
        return write_rows(self._file(".jsonl"), rows)

    def _run(self, alias: str, size: int) -> synapse.Run:
        if (alias, size) not in self._stored:
            self._stored[alias, size] = self.runs.map(
                self.ports[alias], self._rows(size), synapse.Job(**FIELDS)
            )
        return self._stored[alias, size]

    def classify(self, alias: str, size: int) -> Calls:
        source = " ".join(" ".join(row["source"] for row in self._pairs[:99]).split()[:size])
        given = {"source": source, "claim": self._pairs[0]["claim"]}
        return {
            "CLI": lambda: cli(
                "classify", "--source", source, "--claim", given["claim"], "--provider", alias
            ),
            "Python": lambda: judged(self.ports[alias].classify(**given).to_dict()),
            "HTTP": lambda: judged(self._http("/v1/classify", **given, model=alias)),
            "MCP": lambda: judged(self._mcp("classify", **given, provider=alias)),
        }

    def ask(self, alias: str, size: int) -> Calls:
        given = {"state": self._pairs[1]["claim"], "questions": self._questions(size)}
        file = self._file(".json", json.dumps(given["questions"]))
        questions = synapse.load_questions(file)
        return {
            "CLI": lambda: cli("ask", "--state", given["state"], "--questions", file, "--provider", alias),
            "Python": lambda: judged(self.ports[alias].ask(given["state"], questions).to_dict()),
            "HTTP": lambda: judged(self._http("/v1/ask", **given, model=alias)),
            "MCP": lambda: judged(self._mcp("decision", **given, provider=alias)),
        }

    def verify(self, alias: str, size: int) -> Calls:
        claim, text = self._articles[0]["claim"], self._words(size)
        file = self._file(".txt", text)

        def unseen() -> dict[str, str]:
            """A port remembers the index of a text that it has read."""
            return {"text": f"{text}\nCopy {next(self._names)}."}

        return {
            "CLI": lambda: cli("verify", "--claim", claim, file, "--no-cache", "--provider", alias),
            "Python": lambda: judged(self.ports[alias].verify(claim, unseen()).to_dict()),
            "HTTP": lambda: judged(self._http("/v1/verify", claim=claim, sources=unseen(), model=alias)),
            "MCP": lambda: judged(self._mcp("verify", claim=claim, sources=unseen(), provider=alias)),
        }

    def map(self, alias: str, size: int, *, cached: bool = False) -> Calls:
        file, output = self._run(alias, size).path if cached else self._rows(size), self._file(".jsonl")
        options, flags = synapse.RunOptions(no_cache=not cached), ["--no-cache"] * (not cached)
        given = {
            "file": str(file),
            "output": str(output),
            "overwrite": True,
            "no_cache": not cached,
            **FIELDS,
        }

        def whole(summary: dict[str, Any]) -> None:
            assert (summary["rows"], summary["unjudged"], summary["cache_hits"]) == (size, 0, size * cached)

        def python() -> None:
            summary = self.runs.map(self.ports[alias], file, synapse.Job(**FIELDS), options).summary(output)
            whole({name: getattr(summary, name) for name in ("rows", "unjudged", "cache_hits")})

        return {
            "CLI": lambda: whole(
                json.loads(cli("map", file, *CLASSIFY, *flags, "-o", output, "--provider", alias, "--json"))
            ),
            "Python": python,
            "MCP": lambda: whole(self._mcp("decision_map", **given, provider=alias)["summary"]),
        }

    def results(self, size: int, *, fail_at: float | None = None) -> Calls:
        """The tallies and the first page. A new policy has to read every row."""
        run = self._run("rules", size)
        run.summary()  # As `map` does.
        flags, policy = (["--fail-at", fail_at], {"fail_at": fail_at}) if fail_at else ([], {})

        def python() -> object:
            found = self.runs.get(run.id).under(synapse.Policy(**policy))
            return found.summary(), list(found.rows(limit=20))

        return {
            "CLI": lambda: cli("results", run.id, *flags),
            "Python": python,
            "HTTP": lambda: self._http("/page/runs/rows", run=run.id, policy=policy),
            "MCP": lambda: self._mcp("decision_results", run=run.id, policy=policy),
        }

    def explain(self, size: int) -> Calls:
        decision = next(self._run("rules", size).rows()).decision.id
        return {
            "CLI": lambda: cli("explain", decision),
            "Python": lambda: self.runs.store.history.explain(decision),
        }

    def eval(self, size: int) -> Calls:
        file = self._rows(size)
        return {
            "CLI": lambda: cli("eval", file, "--provider", "rules"),
            "Python": lambda: synapse.evaluate(file, [self.ports["rules"]]),
        }

    def calibrate(self, size: int) -> Calls:
        file, port = self._run("local", size).path, self.ports["local"].using(cache=self.runs.store.cache())
        return {
            # It exits with 1 where the rows are too few to certify the risk.
            "CLI": lambda: cli("calibrate", file, "-o", self._folder / "fit.json", statuses=(0, 1)),
            "Python": lambda: synapse.calibrate(port, synapse.load_labelled(file)),
        }

    def ruleset(self, alias: str, size: int) -> Calls:
        def artifact(kind: str, **fields: Any) -> str:
            head = {"schema": f"synapse.{kind}/1", "id": f"{kind}-{next(self._names)}", "version": "1.0.0"}
            return f"{self._file('.json', json.dumps(head | fields)).name}@sha256:{'0' * 64}"

        schema = {
            "type": "object",
            "additionalProperties": False,
            "properties": {"message": {"type": "string"}},
        }
        questions, limits = self._questions(size), {"max_attempts": 1, "timeout_ms": 15_000}
        ruleset = artifact(
            "ruleset",
            purpose="timing",
            action="assign",
            input_schema=schema,
            evaluations=[
                {
                    "alias": name,
                    "definition": artifact("definition", question=question, input_schema=schema),
                    "acceptance": {"threshold": 0.8},
                }
                for name, question in questions.items()
            ],
            rules=[{"when": {name: [False]}, "route": "allow", "reason": "clear"} for name in questions],
        )
        request = {
            "schema": "synapse.ruleset-request/1",
            "ruleset": ruleset,
            "binding": artifact("binding", targets=[{"provider": alias, **limits}], total=limits),
            "subject": "ticket",
            "input": {"message": self._pairs[1]["claim"]},
        }
        pin_file(file := self._file(".json", json.dumps(request)))
        return {"CLI": lambda: cli("rulesets", "run", file), "Python": lambda: self.rulesets.run(file)}

    def cases(self) -> Iterator[Case]:
        for feature, method, sizes, unit in (
            ("classify", self.classify, (3, 25, 250), "words"),
            ("ask", self.ask, (1, 5, 50), "questions"),
            ("verify", self.verify, (20, 1000, 10_000), "words"),
            ("rulesets", self.ruleset, (1, 3, 30), "evaluations"),
        ):
            yield Case(feature, MODEL, sizes, unit, partial(method, "local"))
            yield Case(feature, RULES, sizes, unit, partial(method, "rules"))
        yield Case("map", MODEL, (1, 10, 100), "rows", partial(self.map, "local"))
        yield Case("map", CACHE, FEW_ROWS, "rows", partial(self.map, "local", cached=True))
        yield Case("map", RULES, ROWS, "rows", partial(self.map, "rules"))
        yield Case("results", "a stored run", ROWS, "rows", self.results)
        yield Case("results", "the same, new policy", ROWS, "rows", partial(self.results, fail_at=0.7))
        yield Case("explain", "the log", ROWS, "rows", self.explain)
        yield Case("eval", RULES, ROWS, "rows", self.eval)
        yield Case("calibrate", CACHE, FEW_ROWS, "rows", self.calibrate)


def judged(decision: dict[str, Any]) -> None:
    """An answer that failed would flatter the time."""
    reasons = {answer.get("reason") for answer in decision["answers"].values()}
    assert reasons <= {None, "low_confidence", "conflicting_evidence"}, reasons


def seconds(call: Callable[[], object]) -> float:
    times: list[float] = []
    while sum(times) < ENOUGH_S and len(times) < MOST_TIMES:
        started = time.perf_counter()
        call()
        times.append(time.perf_counter() - started)
    return median(times)


def lines(case: Case) -> Iterator[list[str]]:
    print(f"{case.feature}, {case.answers}", file=sys.stderr)
    sized = [case.calls(size) for size in case.sizes]
    label = [case.feature, case.answers, f"{' / '.join(f'{size:,}' for size in case.sizes)} {case.unit}"]
    for interface, smallest in sized[0].items():
        smallest()  # Starting a server, and loading or compiling a model, are off the clock.
        times = [seconds(calls[interface]) for calls in sized]
        shown = [f"{s * 1000:,.{1 if s < 0.01 else 0}f}" for s in times]
        yield [*label, interface, *shown, f"{times[2] / times[1]:.1f}×"]
        label = ["", "", ""]


def isolate(owner: Path) -> None:
    """A provider file and a store of this run's own. The models are the user's."""
    config = owner / "providers.json"
    config.touch(mode=0o600)
    serving = {"aliases": ["local", "rules"]}
    config.write_text(
        json.dumps({"schema": "synapse.decision-providers/1", "providers": {}, "serving": serving})
    )
    os.environ.update(SYNAPSE_DECISION_CONFIG=str(config), SYNAPSE_DECISION_STORE=str(owner / "store.sqlite"))
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # An installed package is not compiled at each start.


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--only", nargs="+", metavar="FEATURE")
    arguments = parser.parse_args()
    with ExitStack() as stack:
        owner, folder = (Path(stack.enter_context(tempfile.TemporaryDirectory())) for _ in range(2))
        isolate(owner)
        cases = list(Bench(arguments.data, folder, stack).cases())
        if unknown := set(arguments.only or ()) - {case.feature for case in cases}:
            parser.error(f"There is no feature {unknown.pop()!r}.")
        chosen = [case for case in cases if case.feature in (arguments.only or [case.feature])]
        header = [
            "Feature",
            "Answers from",
            "Sizes",
            "Interface",
            "One, ms",
            "Usual, ms",
            "Ten times, ms",
            "Growth",
        ]
        print_table(header, [line for case in chosen for line in lines(case)])


if __name__ == "__main__":
    main()
