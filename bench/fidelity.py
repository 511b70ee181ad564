"""Compare the default compiled graph with transformers in fp32, on held-out pairs.

python bench/fidelity.py --data DIR [--model NAME] [--pairs 1000]
"""

import argparse
import json
import sys
from pathlib import Path

import numpy as np
from common import DEFAULT_MODEL, cache_dir, held_out_pairs, print_table
from tokenizers import Encoding

from synapse_decisions.config.environment import Environment
from synapse_decisions.config.machine import usable_cores
from synapse_decisions.core.hashing import digest
from synapse_decisions.models.compiler.fidelity import compare_logits
from synapse_decisions.providers.local.supervisor import LoadedModel
from synapse_decisions.setup.pulling import pull_model
from synapse_decisions_worker.onnx_backend import OnnxModel
from synapse_decisions_worker.tokens import PairTokenizer

SETS = ("healthver", "climate_fever", "scifact", "anli", "mnli", "inferbr")
REFERENCE_BATCH = 6
BATCH_CHECK_PAIRS = 32


def reference_logits(model: LoadedModel, encodings: list[Encoding]) -> list[list[float]]:
    """These take minutes, so each is kept under the hash of its tokens."""
    folder = cache_dir(f"reference-{model.ref.manifest_sha256[:12]}")
    paths = [folder / digest([each.ids, each.type_ids]) for each in encodings]
    if missing := [(path, each) for path, each in zip(paths, encodings, strict=True) if not path.exists()]:
        from synapse_decisions_worker.torch_backend import TorchModel

        reference = TorchModel(model.ref.folder, "cpu", usable_cores())
        missing.sort(key=lambda item: len(item[1]))
        for start in range(0, len(missing), REFERENCE_BATCH):
            targets, batch = zip(*missing[start : start + REFERENCE_BATCH], strict=True)
            logits = reference.run([each.ids for each in batch], [each.type_ids for each in batch])
            for path, row in zip(targets, logits.tolist(), strict=True):
                path.write_text(json.dumps(row))
    return [json.loads(path.read_text()) for path in paths]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder of labelled sets")
    parser.add_argument("--model", default=DEFAULT_MODEL)
    parser.add_argument("--pairs", type=int, default=1000)
    arguments = parser.parse_args()

    model = pull_model(arguments.model, Environment.read())
    if model.graph is None or model.graph_dir is None:
        sys.exit("This model runs on torch, and has no compiled graph.")
    encodings = PairTokenizer(model.ref.folder).encode(held_out_pairs(arguments.data, SETS))
    encodings = [each for each in encodings if len(each) <= model.checkpoint.max_tokens][: arguments.pairs]
    reference = reference_logits(model, encodings)

    graph = OnnxModel(model.ref.folder, model.graph_dir, usable_cores())
    alone = np.vstack([graph.run([each.ids], [each.type_ids]) for each in encodings])
    batch = encodings[:BATCH_CHECK_PAIRS]
    together = graph.run([each.ids for each in batch], [each.type_ids for each in batch])
    fidelity = compare_logits(reference, alone)
    row = {
        "Model": arguments.model,
        "Precision": model.graph.precision,
        "Pairs": str(len(encodings)),
        "Same label": f"{fidelity.label_agreement:.1%}",
        "Mean shift": f"{fidelity.mean_shift:.4f}",
        "Largest shift": f"{fidelity.max_shift:.2f}",
        "Shift from batching": f"{compare_logits(alone[: len(batch)], together).max_shift:.0e}",
    }
    print_table(list(row), [list(row.values())])
    return 0 if fidelity.faithful else 1


if __name__ == "__main__":
    sys.exit(main())
