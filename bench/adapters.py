"""Train the low-rank adapter (LoRA) with which a DeBERTa model reads typed questions.

python bench/adapters.py --data DIR MODEL
"""

import argparse
import random
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import torch
from adapters_network import AdaptedNetwork
from safetensors.torch import save_file
from tasks import CALIBRATING_ROWS, PUBLIC, Row, own_rows, public_rows
from torch.nn.functional import cross_entropy

from synapse_decisions.config.environment import Environment
from synapse_decisions.core.limits import MAX_PAIR_TOKENS
from synapse_decisions.core.questions import Choice, Score
from synapse_decisions.models.adapters import ADAPTERS, SCALE
from synapse_decisions.providers.local.typed.wording import prepare
from synapse_decisions.setup.pulling import pull_model
from synapse_decisions.text.words import content_stems, visible
from synapse_decisions_worker.tokens import PairTokenizer

MOST_OPTIONS = 3
"""A row is read with its answer and a draw of the others, which saves a third of the time."""
WITHOUT_ANSWER = 0.12
"""In this share of choices the right option is left out, which teaches the model that none may fit."""
INTENTS = ("banking77", "clinc150")
BATCH_TOKENS, LEARNING_RATE, WARM_UP = 1100, 1e-3, 20


class Example(NamedTuple):
    pairs: list[list[int]]
    target: list[float]
    """The chance of each pair, and last that of none of them."""
    none: float
    """The logit of "none of them". A score has no such answer."""


def example(
    row: Row, tokenizer: PairTokenizer, rng: random.Random, most: int = MOST_OPTIONS
) -> Example | None:
    worded = prepare(row.state, row.question)
    tested, gold = worded.tested, row.gold
    keys = rng.sample(list(tested.by_key), len(tested.by_key))
    if isinstance(row.question, Score) and gold:
        keys.sort(key=lambda key: abs(int(key) - int(gold)))
    elif tested.gists:
        # The options that share words with the text are the ones that it takes learning to reject.
        stems = set(content_stems(worded.premise))
        keys.sort(key=lambda key: (key != gold, -len(stems.intersection(content_stems(tested.gists[key])))))
        if keys[0] == gold and keys[1:] and rng.random() < WITHOUT_ANSWER:
            keys.pop(0)
    keys = keys[:most]
    target = [*(float(key == gold) for key in keys), float(gold not in keys)]
    if gold is None and not tested.gists:
        target = [0.5, 0.5]
    elif gold == tested.fallback and gold in keys:
        target[0] = target[-1] = 0.5
    pairs = [(visible(worded.premise), tested.by_key[key][0]) for key in keys]
    ids = [encoding.ids for encoding in tokenizer.encode(pairs)]
    if tested.claim_name or max(map(len, ids)) > MAX_PAIR_TOKENS:
        return None
    return Example(ids, target, 0.0 if tested.fallback or isinstance(row.question, Choice) else -1e4)


def batches(examples: Sequence[Example], rng: random.Random) -> list[list[Example]]:
    """Rows of like length go together, so that little is padding."""
    made, tokens = [[]], 0
    for one in sorted(examples, key=lambda one: max(map(len, one.pairs)) + 3 * rng.random()):
        if tokens > BATCH_TOKENS:
            made, tokens = [*made, []], 0
        made[-1].append(one)
        tokens += sum(map(len, one.pairs))
    return rng.sample(made, len(made))


def train(network: AdaptedNetwork, steps: Sequence[Sequence[Example]], rate: float) -> None:
    weights = list(network.adapter.values())
    optimizer = torch.optim.AdamW(weights, rate, weight_decay=0)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda step: min((step + 1) / WARM_UP, 1 - step / len(steps))
    )
    rows_a_step, losses = sum(map(len, steps)) / len(steps), []
    for step, batch in enumerate(steps, 1):
        logits = SCALE * network.log_odds([pair for one in batch for pair in one.pairs])
        loss = sum(
            cross_entropy(torch.cat([part, torch.tensor([one.none])]), torch.tensor(one.target))
            for one, part in zip(batch, logits.split([len(one.pairs) for one in batch]), strict=True)
        )
        optimizer.zero_grad()
        (loss / rows_a_step).backward()
        torch.nn.utils.clip_grad_norm_(weights, 1.0)
        optimizer.step()
        schedule.step()
        losses.append(loss.item() / len(batch))
        if step % 50 == 0:
            print(f"step {step} of {len(steps)}: loss {sum(losses[-50:]) / 50:.3f}", flush=True)


def finish(network: AdaptedNetwork, tokenizer: PairTokenizer, data: Path) -> None:
    """Few tasks have dozens of near options, and the first pass weakens the model on those.

    A short second pass reads such rows against more rivals, among as many others. Only half of its step
    is kept, since the whole costs accuracy on other questions.
    """
    rng = random.Random(1)
    intents = [row for name in INTENTS for row in public_rows(data, name)[PUBLIC[name] + CALIBRATING_ROWS :]]
    made = [example(row, tokenizer, rng, 2 * MOST_OPTIONS - 1) for row in intents]
    made += [example(row, tokenizer, rng) for row in rng.sample(own_rows(calibrating=False), len(intents))]
    before = {name: one.detach().clone() for name, one in network.adapter.items()}
    train(network, batches([one for one in made if one], rng), LEARNING_RATE / 2)
    for name, one in network.adapter.items():
        one.data.lerp_(before[name], 0.5)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("model", help="a name in the catalogue")
    parser.add_argument("--data", type=Path, required=True, help="the folder of labelled sets")
    parser.add_argument("--share", type=float, default=1, help="of the rows, drawn at random")
    arguments = parser.parse_args()
    rng, loaded = random.Random(0), pull_model(arguments.model, Environment.read())
    torch.manual_seed(0)
    rows = own_rows(calibrating=False)
    rows += [row for name, count in PUBLIC.items() for row in public_rows(arguments.data, name)[:count]]
    tokenizer = PairTokenizer(loaded.ref.folder)
    examples = [
        one for row in rows if rng.random() < arguments.share and (one := example(row, tokenizer, rng))
    ]
    print(
        f"{len(examples):,} rows, {sum(len(p) for one in examples for p in one.pairs):,} tokens", flush=True
    )
    network = AdaptedNetwork(loaded.ref.folder)
    train(network, batches(examples, rng), LEARNING_RATE)
    finish(network, tokenizer, arguments.data)
    tensors = {name: one.detach().half() for name, one in network.adapter.items()}
    save_file(tensors, ADAPTERS / f"{arguments.model}.safetensors")


if __name__ == "__main__":
    main()
