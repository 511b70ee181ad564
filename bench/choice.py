"""Time a 77-option choice against transformers' zero-shot pipeline, on the same checkpoint in fp32.

    python bench/choice.py --data FOLDER

FOLDER holds banking77.jsonl and banking77.question.json. Both sides are warm, and answer one row at a time.
"""

import argparse
import json
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from synapse_decisions import DecisionPort
from synapse_decisions.config.environment import Environment
from synapse_decisions.config.machine import usable_cores
from synapse_decisions.config.schema import BUILTIN_ALIASES, BuiltinEntry
from synapse_decisions.inputs.questions import load_questions
from synapse_decisions.models.home import Home
from synapse_decisions.text.state import as_words


def seconds_each(answer: Callable[[str], object], texts: Sequence[str]) -> float:
    started = time.perf_counter()
    for text in texts:
        answer(text)
    return (time.perf_counter() - started) / len(texts)


def time_pipeline(texts: Sequence[str], labels: list[str], batch_sizes: Sequence[int]) -> dict[int, float]:
    import torch
    from transformers import pipeline

    entry = BUILTIN_ALIASES["local"]
    assert isinstance(entry, BuiltinEntry)
    torch.set_num_threads(usable_cores())
    folder = Home(Environment.read().home).roles(entry).questions.folder
    classify = pipeline("zero-shot-classification", str(folder), dtype=torch.float32, device="cpu")
    classify("A first call, to warm up.", labels[:2])

    def answer_with(batch_size: int) -> Callable[[str], object]:
        template = "The customer is asking about {}."
        return lambda text: classify(text, labels, hypothesis_template=template, batch_size=batch_size)

    return {size: seconds_each(answer_with(size), texts) for size in batch_sizes}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--rows", type=int, default=3)
    parser.add_argument(
        "--batch-sizes", type=int, nargs="+", default=[1, 77], help="1 is the pipeline's default"
    )
    options = parser.parse_args()
    questions = load_questions(options.data / "banking77.question.json")
    lines = (options.data / "banking77.jsonl").read_text("utf-8").splitlines()
    texts = [json.loads(line)["state"] for line in lines[: options.rows]]
    with DecisionPort.open("local") as port:
        port.ask("A first call, to warm up.", questions)
        ours = seconds_each(lambda text: port.ask(text, questions), texts)
    print(f"synapse-decisions: {ours:.3f} s a row, over {len(texts)} rows")
    labels = [as_words(name) for name in questions["answer"].keys]
    for size, theirs in time_pipeline(texts, labels, options.batch_sizes).items():
        print(f"transformers, batch size {size}: {theirs:.2f} s a row, {theirs / ours:.0f} times as long")


if __name__ == "__main__":
    main()
