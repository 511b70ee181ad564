"""What a checkpoint's `config.json` says about how to run it and read its output."""

from pathlib import Path
from typing import Annotated, Literal, TypeAlias

from msgspec import Meta, Struct

from synapse_decisions.config.files import load_record
from synapse_decisions.core.errors import ModelError
from synapse_decisions.core.limits import MAX_PAIR_TOKENS
from synapse_decisions.core.messages import listed

Task: TypeAlias = Literal["nli", "embedding"]
COMPILED_TYPES = ("deberta-v2", "bert", "roberta", "xlm-roberta")
_RELATION_OF_LABEL = {
    **dict.fromkeys(("entailment", "entailed", "supports"), "supports"),
    **dict.fromkeys(("contradiction", "contradicts", "refutes"), "contradicts"),
    **dict.fromkeys(("neutral", "not_entailment", "non_entailment", "not_enough_info"), "insufficient"),
}


class Checkpoint(Struct, frozen=True):
    model_type: str
    architectures: list[str] | None = None
    id2label: dict[int, str] | None = None
    max_position_embeddings: Annotated[int, Meta(ge=8)] = 512
    hidden_size: int = 0
    hidden_act: object = "gelu"
    conv_kernel_size: object = 0
    position_embedding_type: object = None

    @property
    def compiles(self) -> bool:
        """Whether the compiler implements this architecture."""
        plain = self.hidden_act == "gelu" and not self.conv_kernel_size
        return (
            self.model_type in COMPILED_TYPES and plain and self.position_embedding_type in (None, "absolute")
        )

    @property
    def task(self) -> Task:
        classifies = any(name.endswith("ForSequenceClassification") for name in self.architectures or ())
        return "nli" if classifies else "embedding"

    @property
    def max_tokens(self) -> int:
        reserved = 2 if "roberta" in self.model_type else 0  # RoBERTa numbers its positions from 2.
        return min(MAX_PAIR_TOKENS, self.max_position_embeddings - reserved)

    def relations(self) -> tuple[str, ...]:
        """What each output means. The order differs between checkpoints, so only names are trusted."""
        labels = self.id2label or {}
        names = [labels.get(index, "") for index in range(len(labels))]
        relations = tuple(
            _RELATION_OF_LABEL.get("_".join(n.lower().replace("-", " ").split()), "") for n in names
        )
        if sorted(relations) not in (
            ["contradicts", "insufficient", "supports"],
            ["insufficient", "supports"],
        ):
            raise ModelError(
                f"The model's labels ({listed(names)}) are not NLI labels. Set `id2label` in its "
                "config.json to entailment, neutral and contradiction (or entailment and not_entailment), "
                "in the model's own order, and import it again."
            )
        return relations


def read_checkpoint(folder: Path) -> Checkpoint:
    return load_record(folder / "config.json", Checkpoint, 1024 * 1024, ModelError)
