"""A real llama.cpp server on loopback, with a very small chat model."""

import json
import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import gguf
import httpx
import ml_dtypes  # noqa: F401  Teaches numpy the bfloat16 that the checkpoint holds.
import numpy as np
import pytest
from huggingface_hub import snapshot_download
from safetensors.numpy import load_file

REPOSITORY, REVISION = "HuggingFaceTB/SmolLM2-135M-Instruct", "12fd25f77366fa6b3b4b768ec3050bf629380bac"
MODEL, CONTEXT = "smollm2-0.135b-instruct", 1024


def write_gguf(path):
    """Convert the checkpoint, since its makers publish no GGUF of this size."""
    folder = Path(
        snapshot_download(
            REPOSITORY,
            revision=REVISION,
            allow_patterns=["config.json", "tokenizer*.json", "model.safetensors"],
        )
    )
    config = json.loads((folder / "config.json").read_text())
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(heads["q_proj"])
    writer.add_head_count_kv(heads["k_proj"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    tokenizer = json.loads((folder / "tokenizer.json").read_text("utf-8"))
    tokens = sorted(tokenizer["model"]["vocab"], key=tokenizer["model"]["vocab"].get)
    special = {one["content"] for one in tokenizer["added_tokens"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types(
        [gguf.TokenType.CONTROL if one in special else gguf.TokenType.NORMAL for one in tokens]
    )
    gguf.SpecialVocab(folder, load_merges=True).add_to_gguf(writer, quiet=True)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, values in load_file(folder / "model.safetensors").items():
        values = values.astype(np.float16 if values.ndim > 1 else np.float32)
        if count := heads.get(name.split(".")[-2]):  # llama.cpp rotates neighbouring channels, not halves.
            values = values.reshape(count, 2, -1, values.shape[1]).swapaxes(1, 2).reshape(values.shape)
        writer.add_tensor(names.get_name(name, try_suffixes=[".weight"]), values)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


@contextmanager
def llama_server(folder):
    """Yields the server's base URL. `make llama-install` provides the program."""
    program = shutil.which("llama-server", path=f"{sys.prefix}/llama/bin{os.pathsep}{os.environ['PATH']}")
    if program is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("llama-server is not installed")
    write_gguf(folder / "model.gguf")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    options = f"--host 127.0.0.1 --port {port} --alias {MODEL} -c {CONTEXT} -np 1 --threads 1 --offline"
    with (
        (folder / "server.log").open("wb") as log,
        subprocess.Popen(
            [program, "--model", folder / "model.gguf", *options.split()], stdout=log, stderr=log
        ) as server,
    ):
        try:
            for _ in range(600):
                assert server.poll() is None, (folder / "server.log").read_text()
                with suppress(httpx.TransportError):
                    if httpx.get(f"http://127.0.0.1:{port}/health", trust_env=False).is_success:
                        break
                time.sleep(0.1)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            server.kill()
