"""Read DeBERTa-v2/v3, BERT, RoBERTa and XLM-R checkpoints into a `Network`."""

from pathlib import Path
from typing import Annotated, Literal

import msgspec
import numpy as np
from numpy.typing import NDArray

from synapse_decisions.models.checkpoint import Task
from synapse_decisions.models.compiler.network import Layer, Linear, Network, Norm, OutputHead
from synapse_decisions.models.compiler.tensors import Floats, Tensors

Size = Annotated[int, msgspec.Meta(gt=0)]

_PREFIXES = {"deberta-v2": "deberta.", "bert": "bert.", "roberta": "roberta.", "xlm-roberta": "roberta."}


class _Config(msgspec.Struct, frozen=True):
    """The settings that change the answer. A `Literal` lists the values that the graph implements."""

    model_type: Literal["deberta-v2", "bert", "roberta", "xlm-roberta"]
    vocab_size: Size
    hidden_size: Size
    intermediate_size: Size
    num_hidden_layers: Size
    num_attention_heads: Size
    max_position_embeddings: Size
    type_vocab_size: int
    layer_norm_eps: float
    id2label: dict[str, str] | None = None
    pad_token_id: int | None = 1
    hidden_act: Literal["gelu"] = "gelu"
    position_embedding_type: Literal["absolute"] | None = "absolute"
    is_decoder: bool = False
    # DeBERTa only.
    pooler_hidden_act: Literal["gelu"] = "gelu"
    conv_kernel_size: Literal[0] = 0
    position_biased_input: bool = True
    relative_attention: bool = False
    pos_att_type: list[str] | str | None = None
    share_att_key: bool = False
    norm_rel_ebd: Literal["none", "layer_norm"] = "none"
    position_buckets: int = -1
    max_relative_positions: int = -1


def read_network(folder: Path, task: Task, adapter: str | None = None) -> Network:
    tensors = Tensors(folder, adapter)
    try:
        config = msgspec.convert(tensors.settings("config.json"), _Config)
    except msgspec.ValidationError as error:
        tensors.refuse(f"config.json has an unsupported architecture or setting ({error})")
    if config.is_decoder:
        tensors.refuse("config.json sets is_decoder")
    if config.hidden_size % config.num_attention_heads:
        tensors.refuse("hidden_size is not a multiple of num_attention_heads")
    if task == "embedding":
        require_mean_pooling(tensors)
    return _Reader(tensors, config).network(task)


def require_mean_pooling(tensors: Tensors) -> None:
    if (tensors.folder / "modules.json").exists():
        kinds = {module["type"].rpartition(".")[2] for module in tensors.settings("modules.json")}
        if others := kinds - {"Transformer", "Pooling", "Normalize"}:
            tensors.refuse(f"modules.json lists unsupported modules: {', '.join(sorted(others))}")
    if (tensors.folder / "1_Pooling/config.json").exists():
        pooling = tensors.settings("1_Pooling/config.json")
        modes = {name for name, on in pooling.items() if name.startswith("pooling_mode_") and on}
        if modes - {"pooling_mode_mean_tokens"} or pooling.get("pooling_mode", "mean") != "mean":
            tensors.refuse("1_Pooling/config.json asks for pooling other than the mean")


def _distance_buckets(span: int, reach: int, *, logarithmic: bool) -> NDArray[np.int64]:
    """Near distances get a bucket each; with `logarithmic`, far ones share buckets that widen."""
    limit = max(span, reach) + 1
    distance = np.arange(-limit, limit + 1)
    if logarithmic:
        near = span // 2
        # Use float32, as in training, because rounding up makes the last bit matter.
        size = np.maximum(np.abs(distance), near).astype(np.float32)
        far = np.ceil(np.log(size / near) / np.log(np.float32((reach - 1) / near)) * (near - 1)) + near
        distance = np.where(np.abs(distance) <= near, distance, far * np.sign(distance))
    return np.clip(distance + span, 0, 2 * span - 1).astype(np.int64)


class _Reader:
    def __init__(self, tensors: Tensors, config: _Config) -> None:
        self.tensors = tensors
        self.config = config
        self.width = config.hidden_size
        self.deberta = config.model_type == "deberta-v2"
        prefix = _PREFIXES[config.model_type]
        self.root = prefix if any(name.startswith(prefix) for name in tensors.names) else ""
        terms = config.pos_att_type or []
        self.position_terms = {"c2p", "p2c"}.intersection(
            map(str.strip, terms.lower().split("|")) if isinstance(terms, str) else terms
        )

    def network(self, task: Task) -> Network:
        config, root = self.config, self.root
        relative, buckets = self._relative_positions()
        types = f"{root}embeddings.token_type_embeddings.weight"
        network = Network(
            width=self.width,
            heads=config.num_attention_heads,
            word_tensor=self.tensors.check(
                f"{root}embeddings.word_embeddings.weight", config.vocab_size, self.width
            ),
            positions=self._absolute_positions(),
            token_types=self.tensors.read(types, config.type_vocab_size, self.width)
            if config.type_vocab_size
            else None,
            embedding_norm=self._norm(f"{root}embeddings.LayerNorm"),
            layers=[
                self._layer(f"{root}encoder.layer.{n}", relative) for n in range(config.num_hidden_layers)
            ],
            buckets=buckets,
            head=self._head() if task == "nli" else None,
        )
        # Index buffers, and parts that transformers saves but does not run for this task.
        unused = [
            "embeddings.position_ids",
            "embeddings.token_type_ids",
            "embeddings.position_embeddings.weight",
        ]
        self.tensors.finish(root + name for name in [*unused, "pooler.dense.weight", "pooler.dense.bias"])
        return network

    def _linear(self, name: str, inputs: int | None = None, outputs: int | None = None) -> Linear:
        inputs, outputs = inputs or self.width, outputs or self.width
        weight = self.tensors.read(f"{name}.weight", outputs, inputs)
        return Linear(weight.T, self.tensors.read(f"{name}.bias", outputs))

    def _norm(self, name: str) -> Norm:
        weight, bias = (self.tensors.read(f"{name}.{part}", self.width) for part in ("weight", "bias"))
        return Norm(weight, bias, self.config.layer_norm_eps)

    def _absolute_positions(self) -> Floats | None:
        config = self.config
        if self.deberta and not config.position_biased_input:
            return None
        name = f"{self.root}embeddings.position_embeddings.weight"
        table = self.tensors.read(name, config.max_position_embeddings, self.width)
        # RoBERTa numbers positions from just past the padding token's id.
        return table[(config.pad_token_id or 0) + 1 :] if config.model_type.endswith("roberta") else table

    def _relative_positions(self) -> tuple[Floats, NDArray[np.int64]] | tuple[None, None]:
        config = self.config
        if not (self.deberta and config.relative_attention):
            return None, None
        reach = (
            config.max_relative_positions
            if config.max_relative_positions > 0
            else config.max_position_embeddings
        )
        span = config.position_buckets if config.position_buckets > 0 else reach
        table = self.tensors.read(f"{self.root}encoder.rel_embeddings.weight", 2 * span, self.width)
        if config.norm_rel_ebd == "layer_norm":
            table = self._norm(f"{self.root}encoder.LayerNorm")(table)
        return table, _distance_buckets(span, reach, logarithmic=config.position_buckets > 0)

    def _layer(self, name: str, relative: Floats | None) -> Layer:
        config, attention = self.config, f"{name}.attention.self"
        suffix = "_proj" if self.deberta else ""
        query, key, value = (
            self._linear(f"{attention}.{part}{suffix}") for part in ("query", "key", "value")
        )
        scale = (self.width // config.num_attention_heads * (1 + len(self.position_terms))) ** -0.5

        def project(term: str, shared: Linear, own: str, factor: float) -> Floats | None:
            if relative is None or term not in self.position_terms:
                return None
            return (shared if config.share_att_key else self._linear(f"{attention}.{own}")).scaled(factor)(
                relative
            )

        return Layer(
            query=query.scaled(scale),
            key=key,
            value=value,
            output=self._linear(f"{name}.attention.output.dense"),
            attention_norm=self._norm(f"{name}.attention.output.LayerNorm"),
            up=self._linear(f"{name}.intermediate.dense", outputs=config.intermediate_size),
            down=self._linear(f"{name}.output.dense", inputs=config.intermediate_size),
            output_norm=self._norm(f"{name}.output.LayerNorm"),
            position_keys=project("c2p", key, "pos_key_proj", 1),
            position_queries=project("p2c", query, "pos_query_proj", scale),
        )

    def _head(self) -> OutputHead:
        classes = len(self.config.id2label) if self.config.id2label else 2
        pooler, classifier = {
            "deberta-v2": ("pooler.dense", "classifier"),
            "bert": (f"{self.root}pooler.dense", "classifier"),
        }.get(self.config.model_type, ("classifier.dense", "classifier.out_proj"))
        return OutputHead(
            self._linear(pooler),
            "Gelu" if self.deberta else "Tanh",
            self._linear(classifier, outputs=classes),
        )
