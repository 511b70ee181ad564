"""Print the table of speed targets, each as a ratio in this one run.

python bench/speed.py --data DIR [--size 1.0]
"""

import argparse
from importlib.metadata import version
from pathlib import Path
from statistics import mean

import startup
from answers import requests_of
from bulk import rerun
from common import held_out, print_table, read_rows
from contender import MAP, PORT
from race import Race

from synapse_decisions import DecisionPort
from synapse_decisions.config.machine import cpu_features, usable_cores

CACHED_ROWS = 10_000
Line = list[str]


def line(measure: str, against: str, figures: str, result: float, target: str, unit: str = "×") -> Line:
    """A target is a sign and a number, such as "≥ 2"."""
    sign, bar = target.split()
    is_met = result >= float(bar) if sign == "≥" else result <= float(bar)
    shown = f"{result:,.{2 if result < 20 else 0}f}{unit}"
    return [measure, against, figures, shown, target + unit, "met" if is_met else "missed"]


def throughput(measure: str, race: Race, ours: str, workload: str, target: str) -> Line:
    rate, (theirs, peer) = race.contenders[ours].rate(workload), race.best_peer(workload)
    return line(measure, peer, f"{rate:.1f} / {theirs:.1f} pairs/s", rate / theirs, target)


def cold_start(race: Race) -> list[Line]:
    pair, peer = race.workloads["short"][0], "CrossEncoder script"
    ours, script = startup.our_classify("local", pair), startup.cross_encoder_script(race.model_dir, pair)
    our_mib, their_mib = startup.peak_mib(ours), startup.peak_mib(script)
    our_s, their_s = startup.seconds(ours, 7), startup.seconds(script, 3)
    return [
        line("Cold `classify`", peer, f"{our_s:.2f} / {their_s:.2f} s", their_s / our_s, "≥ 8"),
        line("Peak memory", peer, f"{our_mib:.0f} / {their_mib:.0f} MiB", our_mib / their_mib, "≤ 0.33"),
    ]


def answer_tokens(data: Path, size: float) -> Line:
    rows = [row for row in read_rows(data, "ragtruth") if held_out(row)]
    rows = rows[: max(1, round(len(rows) * size))]
    with DecisionPort.open("local") as port:
        tokens = mean(decision.usage.input_tokens for decision in port.decide_many(requests_of(rows)))
    return line("Tokens read for a RAGTruth answer", "", f"{len(rows)} answers", tokens, "≤ 850", unit="")


def cached_map(size: float) -> Line:
    rows = max(1, round(CACHED_ROWS * size))
    first, again = rerun("local-fast", rows)
    measure = f"A cached `map` of {rows:,} rows"
    return line(
        measure, "Its first run on `local-fast`", f"{again:.2f} / {first:.1f} s", first / again, "≥ 100"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path, required=True, help="the folder of labelled sets")
    parser.add_argument("--size", type=float, default=1.0, help="multiplies the number of pairs and rows")
    arguments = parser.parse_args()
    data, size = arguments.data, arguments.size

    libraries = ("onnxruntime", "openvino", "sentence-transformers", "torch")
    print(f"{usable_cores()} cores ({cpu_features()}); ", ", ".join(f"{n} {version(n)}" for n in libraries))
    large = Race("local", data, size, {"short": [PORT], "mixed": [PORT, MAP], "long": [PORT]})
    large.print_rates()
    base = Race("local-fast", data, size, {"mixed": [MAP]})
    base.print_rates()
    print_table(
        ["Measure", "Against", "Ours / theirs", "Result", "Target", ""],
        [
            *(
                throughput(f"The large model, {name} pairs", large, PORT, name, "≥ 2.5")
                for name in large.workloads
            ),
            throughput("`map` on `local`", large, MAP, "mixed", "≥ 2"),
            throughput("`map` on `local-fast`", base, MAP, "mixed", "≥ 2.2"),
            *cold_start(large),
            answer_tokens(data, size),
            cached_map(size),
        ],
    )


if __name__ == "__main__":
    main()
