"""Timing synapse-decisions and its peers on one checkpoint and the same held-out pairs."""

import json
import multiprocessing
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from importlib.metadata import version
from itertools import cycle, islice
from pathlib import Path
from statistics import mean, median

import peers
from common import Pair, cache_dir, held_out_pairs, print_table
from contender import MAP, OURS
from inference import Inference

from synapse_decisions.config.environment import Environment
from synapse_decisions.config.machine import usable_cores
from synapse_decisions.models.compiler.fidelity import MIN_LABEL_AGREEMENT
from synapse_decisions.setup.pulling import pull_model
from synapse_decisions_worker.tokens import PairTokenizer

# For each workload: its sets, its range of tokens, and its pairs for each core.
WORKLOADS = {
    "short": (("mnli", "healthver"), range(20, 41), 96),
    "mixed": (("healthver", "climate_fever"), range(385), 42),
    "long": (("scifact",), range(320, 385), 9),
}
HEAT_SHARE = 6
"""A heat has only one pair in so many, since some peers take seconds for each."""
FINALISTS = 2
FINAL_ROUNDS = 3
SINGLE_PAIRS = 9


@dataclass
class Contender:
    command: list[str]
    warm_up: list[Pair]
    rates: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))
    labels: dict[str, list[str]] = field(default_factory=dict)

    @contextmanager
    def running(self) -> Iterator[None]:
        pipe, quiet = subprocess.PIPE, subprocess.DEVNULL
        with subprocess.Popen(self.command, stdin=pipe, stdout=pipe, stderr=quiet, text=True) as self.process:
            self.time("warm-up", self.warm_up)
            yield

    def time(self, workload: str, pairs: list[Pair]) -> None:
        assert self.process.stdin
        assert self.process.stdout
        print(json.dumps(pairs), file=self.process.stdin, flush=True)
        reply = self.process.stdout.readline()
        if not reply:
            sys.exit(f"A contender stopped. To see why, run: {self.command!r}")
        labels, seconds = json.loads(reply)
        self.labels.setdefault(workload, labels)
        self.rates[workload].append(len(pairs) / seconds)

    def rate(self, workload: str) -> float:
        """Its best rate in the final, or else its rate in the heat."""
        return max(self.rates[workload][1:] or self.rates[workload])

    def was_in_final(self, workload: str) -> bool:
        return len(self.rates[workload]) > 1

    def rate_text(self, workload: str) -> str:
        """A rate from the heat alone is in brackets."""
        return ("{:.2f}" if self.was_in_final(workload) else "({:.2f})").format(self.rate(workload))

    @property
    def single_ms(self) -> float:
        return 1000 / median(self.rates["single"])

    def agreement(self, reference: "Contender") -> float:
        return mean(
            ours == theirs
            for name in WORKLOADS
            for ours, theirs in zip(self.labels[name], reference.labels[name], strict=True)
        )


def choose_pairs(data: Path, model_dir: Path, size: float) -> dict[str, list[Pair]]:
    tokenizer, chosen = PairTokenizer(model_dir), {}
    for name, (sets, lengths, count) in WORKLOADS.items():
        pairs = held_out_pairs(data, sets)
        fitting = [
            (p, len(e)) for p, e in zip(pairs, tokenizer.encode(pairs), strict=True) if len(e) in lengths
        ]
        fitting = list(islice(cycle(fitting), max(2 * HEAT_SHARE, round(count * size * usable_cores()))))
        chosen[name] = [pair for pair, _ in fitting]
        print(
            f"{name}: {len(fitting)} pairs of {mean(tokens for _, tokens in fitting):.0f} tokens on average"
        )
    return chosen


def faithful_peers(contenders: dict[str, Contender]) -> dict[str, Contender]:
    baseline = contenders[peers.BASELINE]
    # So few pairs cannot tell 99% from 98%, so a peer gets the benefit of the doubt.
    allowance = 1 / sum(len(baseline.labels[name]) for name in WORKLOADS)
    return {
        name: each
        for name, each in contenders.items()
        if name not in OURS and each.agreement(baseline) >= MIN_LABEL_AGREEMENT - allowance
    }


def take_turns(title: str, contenders: Iterable[Contender], workload: str, pairs: list[Pair]) -> None:
    print(f"{title}: {workload}", file=sys.stderr)
    for contender in contenders:
        time.sleep(0.2)  # Lets the last contender's threads stop spinning.
        contender.time(workload, pairs)


class Race:
    """Each contender runs a heat alone, since all would not fit in memory together.

    Then we and the fastest faithful peers take turns in longer finals, so that a slow spell falls on all.
    """

    def __init__(self, alias: str, data: Path, size: float, finals: Mapping[str, Sequence[str]]) -> None:
        """`finals` names the workloads that have one, each with those of `OURS` that run in it."""
        model = pull_model(alias, Environment.read()).ref
        self.model_dir = model.folder
        exports = cache_dir(f"exports-{model.manifest_sha256[:12]}-{version('torch')}")
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            pool.apply(peers.export, (model.folder, exports))
        print(f"{alias}: {model.folder.name}")
        self.workloads = choose_pairs(data, model.folder, size)
        script, warm_up = (
            str(Path(__file__).with_name("contender.py")),
            self.workloads["short"][: 16 * usable_cores()],
        )
        self.contenders = {
            name: Contender([sys.executable, script, name, alias, str(model.folder), str(exports)], warm_up)
            for name in (*OURS, *peers.peers())
        }
        self._heats()
        for workload, ours in finals.items():
            self._final(workload, ours)

    def _heats(self) -> None:
        heats = {name: pairs[: len(pairs) // HEAT_SHARE] for name, pairs in self.workloads.items()}
        for name, contender in self.contenders.items():
            print(f"Heat: {name}", file=sys.stderr)
            with contender.running():
                for workload, pairs in heats.items():
                    contender.time(workload, pairs)
                for pair in heats["short"][:SINGLE_PAIRS]:
                    contender.time("single", [pair])
        # Our judge may overrule the model, so the labels to compare are the graph's.
        graph = Inference(self.model_dir.name)
        for workload, pairs in heats.items():
            labels = [graph.relations[row[: len(graph.relations)].argmax()] for row in graph.rows(pairs)]
            for name in OURS:
                self.contenders[name].labels[workload] = labels

    def _final(self, workload: str, ours: Sequence[str]) -> None:
        faithful = faithful_peers(self.contenders)
        ranked = sorted(faithful, key=lambda name: -faithful[name].rate(workload))
        # A heat is too short for streams to show their best, so the winner's runtime runs both ways.
        runtime = ranked[0].partition(",")[0]
        rivals = [name for name in ranked if name in ranked[:FINALISTS] or name.partition(",")[0] == runtime]
        finalists = [self.contenders[name] for name in (*ours, *rivals)]
        with ExitStack() as stack:
            for contender in finalists:
                stack.enter_context(contender.running())
            for number in range(FINAL_ROUNDS):
                take_turns(f"Final {number + 1}", finalists, workload, self.workloads[workload])

    def best_peer(self, workload: str) -> tuple[float, str]:
        """The rate and the name of the fastest in the final."""
        finalists = {
            name: one for name, one in faithful_peers(self.contenders).items() if one.was_in_final(workload)
        }
        return max((one.rate(workload), name) for name, one in finalists.items())

    def print_rates(self) -> None:
        baseline = self.contenders[peers.BASELINE]
        print_table(
            [
                "Runtime",
                *(f"{name.capitalize()}, pairs/s" for name in WORKLOADS),
                "One pair",
                "Same label as fp32",
            ],
            (
                [
                    name,
                    *(each.rate_text(workload) for workload in WORKLOADS),
                    f"{each.single_ms:.0f} ms",
                    f"{each.agreement(baseline):.1%}",
                ]
                for name, each in self.contenders.items()
                if name != MAP
            ),
        )
