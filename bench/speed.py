"""Time synapse-decisions and its peers on one checkpoint and the same held-out pairs.

python bench/speed.py --data DIR [--provider ALIAS] [--size 1.0]
"""

import argparse
import json
import multiprocessing
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from importlib.metadata import version
from itertools import cycle, islice
from operator import methodcaller
from pathlib import Path
from statistics import mean, median

import peers
import startup
from common import Pair, cache_dir, held_out_pairs, print_table
from contender import OURS
from inference import Inference

from synapse_decisions.config.environment import Environment
from synapse_decisions.config.machine import cpu_features, usable_cores
from synapse_decisions.models.compiler.fidelity import MIN_LABEL_AGREEMENT
from synapse_decisions.setup.pulling import pull_model
from synapse_decisions_worker.tokens import PairTokenizer

# For each workload: its sets, its range of tokens, and its pairs for each core.
WORKLOADS = {
    "short": (("mnli", "healthver"), range(20, 41), 32),
    "mixed": (("healthver", "climate_fever"), range(385), 14),
    "long": (("scifact",), range(320, 385), 3),
}
FINALISTS = 2
FINAL_ROUNDS = 2
FINAL_REPEATS = 4
"""A final goes through the pairs so many times, so that idle cores at its end hardly count."""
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
        return max(self.rates[workload])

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
        fitting = list(islice(cycle(fitting), max(2, round(count * size * usable_cores()))))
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
        if name != OURS and each.agreement(baseline) >= MIN_LABEL_AGREEMENT - allowance
    }


def take_turns(title: str, contenders: Iterable[Contender], workload: str, pairs: list[Pair]) -> None:
    print(f"{title}: {workload}", file=sys.stderr)
    for contender in contenders:
        time.sleep(0.2)  # Lets the last contender's threads stop spinning.
        contender.time(workload, pairs)


def race(
    alias: str, model_dir: Path, exports: Path, workloads: dict[str, list[Pair]]
) -> dict[str, Contender]:
    """Each runs once alone, since all would not fit in memory together. The best rate counts.

    Then we and the fastest faithful peers take turns in longer finals, so that a slow spell falls on all.
    """
    script, contenders = str(Path(__file__).with_name("contender.py")), {}
    for name in (OURS, *peers.peers()):
        print(f"Heat: {name}", file=sys.stderr)
        command = [sys.executable, script, name, alias, str(model_dir), str(exports)]
        contenders[name] = contender = Contender(command, workloads["short"][: 16 * usable_cores()])
        with contender.running():
            for workload, pairs in workloads.items():
                contender.time(workload, pairs)
            for pair in workloads["short"][:SINGLE_PAIRS]:
                contender.time("single", [pair])
    rivals = list(faithful_peers(contenders).values())
    for workload, pairs in workloads.items():
        finalists = [contenders[OURS], *sorted(rivals, key=methodcaller("rate", workload))[-FINALISTS:]]
        with ExitStack() as stack:
            for contender in finalists:
                stack.enter_context(contender.running())
            for number in range(FINAL_ROUNDS):
                take_turns(f"Final {number + 1}", finalists, workload, pairs * FINAL_REPEATS)
    return contenders


def target_rows(contenders: dict[str, Contender], alias: str, model_dir: Path, pair: Pair) -> list[list[str]]:
    ours, baseline, faithful = contenders[OURS], contenders[peers.BASELINE], faithful_peers(contenders)
    rows = []

    def add(measure: str, against: str, both: str, ratio: float, target: float) -> None:
        met, sign = (ratio >= target, "≥") if target > 1 else (ratio <= target, "≤")
        rows.append(
            [measure, against, both, f"{ratio:.2f}×", f"{sign} {target:g}×", "met" if met else "missed"]
        )

    for rivals, target in ((faithful, 2), ({peers.BASELINE: baseline}, 10)):
        for workload in WORKLOADS:
            rate, name = max((each.rate(workload), name) for name, each in rivals.items())
            both = f"{ours.rate(workload):.1f} / {rate:.1f} pairs/s"
            add(f"Throughput, {workload}", name, both, ours.rate(workload) / rate, target)
    ms, name = min((each.single_ms, name) for name, each in faithful.items())
    add("One short pair, warm", name, f"{ours.single_ms:.0f} / {ms:.0f} ms", ms / ours.single_ms, 1.2)

    classify, script = startup.our_classify(alias, pair), startup.cross_encoder_script(model_dir, pair)
    our_mib, their_mib = startup.peak_mib(classify), startup.peak_mib(script)
    our_s, their_s, help_s = (
        startup.seconds(*run) for run in ((classify, 5), (script, 2), (startup.HELP, 5))
    )
    add("Cold `classify`", "CrossEncoder script", f"{our_s:.2f} / {their_s:.2f} s", their_s / our_s, 7)
    add(
        "Peak memory", "CrossEncoder script", f"{our_mib:.0f} / {their_mib:.0f} MiB", our_mib / their_mib, 0.5
    )
    add("`--help`", "cold `classify`", f"{help_s:.2f} / {our_s:.2f} s", help_s / our_s, 0.25)
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder of labelled sets")
    parser.add_argument("--provider", default="local", help="the alias whose evidence model all of them run")
    parser.add_argument("--size", type=float, default=1.0, help="multiplies the number of pairs")
    arguments = parser.parse_args()

    model = pull_model(arguments.provider, Environment.read()).ref
    exports = cache_dir(f"exports-{model.manifest_sha256[:12]}-{version('torch')}")
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        pool.apply(peers.export, (model.folder, exports))
    libraries = ("onnxruntime", "openvino", "sentence-transformers", "torch")
    print(f"{model.folder.name} on {usable_cores()} cores ({cpu_features()})")
    print(", ".join(f"{name} {version(name)}" for name in libraries))
    workloads = choose_pairs(arguments.data, model.folder, arguments.size)
    contenders = race(arguments.provider, model.folder, exports, workloads)
    # Our answers come from the judge, which may overrule the model. The labels to compare are the graph's.
    graph = Inference(model.folder.name)
    for name, pairs in workloads.items():
        logits = [row[: len(graph.relations)] for row in graph.rows(pairs)]
        contenders[OURS].labels[name] = [graph.relations[row.argmax()] for row in logits]

    print()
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
                *(f"{each.rate(workload):.2f}" for workload in WORKLOADS),
                f"{each.single_ms:.0f} ms",
                f"{each.agreement(contenders[peers.BASELINE]):.1%}",
            ]
            for name, each in contenders.items()
        ),
    )
    print_table(
        ["Measure", "Against", "Ours / theirs", "Ratio", "Target", ""],
        target_rows(contenders, arguments.provider, model.folder, workloads["short"][0]),
    )


if __name__ == "__main__":
    main()
