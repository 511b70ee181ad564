"""Tiny BERT checkpoints with random weights. They run through the real compiler and worker in moments."""

import json
import string
import sys

import numpy as np
from safetensors.numpy import save_file
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors

from synapse_decisions.models.launch import interpreter_sha256
from synapse_decisions.models.manifest import read_manifest

SPECIAL = ["[PAD]", "[UNK]", "[CLS]", "[SEP]"]
SYMBOLS = string.ascii_lowercase + string.digits
VOCABULARY = [*SPECIAL, *SYMBOLS, *string.punctuation, *(f"##{symbol}" for symbol in SYMBOLS)]
NLI_LABELS = ("entailment", "neutral", "contradiction")
HIDDEN, INNER = 32, 64


def write_tokenizer(folder):
    """One token for each letter, digit and punctuation mark, and three special ones for a pair."""
    tokenizer = Tokenizer(
        models.WordPiece({token: i for i, token in enumerate(VOCABULARY)}, unk_token="[UNK]")
    )
    tokenizer.normalizer = normalizers.BertNormalizer()
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    tokenizer.post_processor = processors.BertProcessing(("[SEP]", 3), ("[CLS]", 2))
    tokenizer.add_special_tokens(SPECIAL)
    tokenizer.save(str(folder / "tokenizer.json"))


def write_checkpoint(folder, *, labels=NLI_LABELS, seed=0):
    """A classifier, or with `labels=None` a sentence encoder."""
    rng = np.random.default_rng(seed)
    tensors = {}

    def layer(name, *shape):
        tensors[f"{name}.weight"] = rng.normal(0, 0.2, shape).astype(np.float32)
        if "embeddings" not in name:
            tensors[f"{name}.bias"] = np.zeros(shape[0], np.float32)

    def norm(name):
        tensors[f"{name}.LayerNorm.weight"] = np.ones(HIDDEN, np.float32)
        tensors[f"{name}.LayerNorm.bias"] = np.zeros(HIDDEN, np.float32)

    root = "bert." if labels else ""
    for name, rows in (("word", len(VOCABULARY)), ("position", 512), ("token_type", 2)):
        layer(f"{root}embeddings.{name}_embeddings", rows, HIDDEN)
    norm(f"{root}embeddings")
    block = f"{root}encoder.layer.0"
    for name in ("self.query", "self.key", "self.value", "output.dense"):
        layer(f"{block}.attention.{name}", HIDDEN, HIDDEN)
    layer(f"{block}.intermediate.dense", INNER, HIDDEN)
    layer(f"{block}.output.dense", HIDDEN, INNER)
    norm(f"{block}.attention.output")
    norm(f"{block}.output")
    layer(f"{root}pooler.dense", HIDDEN, HIDDEN)
    config = {
        "model_type": "bert",
        "architectures": ["BertForSequenceClassification" if labels else "BertModel"],
        "hidden_act": "gelu",
        "hidden_size": HIDDEN,
        "intermediate_size": INNER,
        "layer_norm_eps": 1e-12,
        "max_position_embeddings": 512,
        "num_attention_heads": 2,
        "num_hidden_layers": 1,
        "pad_token_id": 0,
        "type_vocab_size": 2,
        "vocab_size": len(VOCABULARY),
    }
    if labels:
        layer("classifier", len(labels), HIDDEN)
        config["id2label"] = dict(enumerate(labels))
    folder.mkdir(parents=True)
    (folder / "config.json").write_text(json.dumps(config))
    save_file(tensors, folder / "model.safetensors", metadata={"format": "pt"})
    write_tokenizer(folder)
    return folder


def pinned(folder):
    return {"model_dir": str(folder), "manifest_sha256": read_manifest(folder)[1]}


def local_entry(folder):
    return {
        "kind": "local_nli",
        "python": sys.executable,
        "python_sha256": interpreter_sha256(sys.executable),
        **pinned(folder),
    }


def tiny_provider(tiny_home):
    """A provider file entry for the tiny models. Their answers are repeatable, and mean nothing."""
    return {
        **local_entry(tiny_home.folder("tiny")),
        "embedding_model": pinned(tiny_home.folder("tiny-embedder")),
        "precision": "fp32",
    }
