"""Compiled graphs against transformers, on small checkpoints with random weights."""

import json
from concurrent.futures import ThreadPoolExecutor

import ml_dtypes
import numpy as np
import pytest
import torch
import transformers
from hypothesis import given
from hypothesis import strategies as st
from safetensors.numpy import load_file, save_file
from tiny import NLI_LABELS, VOCABULARY, write_checkpoint, write_tokenizer

from synapse_decisions.core.errors import ModelError
from synapse_decisions.models.compiler.build import compile_model
from synapse_decisions.models.compiler.fidelity import compare_logits
from synapse_decisions.models.compiler.levelling import Mixer, fit_levelling
from synapse_decisions.models.compiler.network import Linear
from synapse_decisions.models.compiler.positions import low_rank_table
from synapse_decisions.models.compiler.rounding import round_weights
from synapse_decisions_worker.onnx_backend import OnnxModel
from synapse_decisions_worker.tokens import PairTokenizer

V3 = {
    "relative_attention": True,
    "position_biased_input": False,
    "pos_att_type": ["p2c", "c2p"],
    "share_att_key": True,
    "norm_rel_ebd": "layer_norm",
    "position_buckets": 256,
}
ARCHITECTURES = {
    "deberta-v3": ("deberta-v2", V3),
    "deberta-few-buckets": ("deberta-v2", V3 | {"position_buckets": 16, "max_relative_positions": 40}),
    "deberta-own-keys": ("deberta-v2", V3 | {"share_att_key": False, "position_buckets": -1}),
    "deberta-c2p": ("deberta-v2", V3 | {"pos_att_type": ["c2p"], "norm_rel_ebd": "none"}),
    "deberta-absolute": ("deberta-v2", {"type_vocab_size": 2}),
    "bert": ("bert", {}),
    "roberta": ("roberta", {"max_position_embeddings": 514}),
    "xlm-roberta": ("xlm-roberta", {"max_position_embeddings": 514}),
}


def save_random(folder, model_type, settings, kind=transformers.AutoModelForSequenceClassification):
    config = transformers.AutoConfig.for_model(
        model_type,
        vocab_size=len(VOCABULARY),
        hidden_size=64,
        pooler_hidden_size=64,
        intermediate_size=1600,  # More than one block of neurons.
        num_attention_heads=8,  # More than one group of heads.
        num_hidden_layers=2,
        id2label=dict(enumerate(NLI_LABELS)),
        **settings,
    )
    torch.manual_seed(0)
    model = kind.from_config(config).eval()
    with torch.no_grad():
        # Fresh biases are 0 and fresh norms 1, which would hide a graph that left them out.
        for parameter in model.parameters():
            parameter.add_(torch.randn_like(parameter) * 0.1)
    model.save_pretrained(folder)
    write_tokenizer(folder)
    return model


def sequences(*lengths):
    rng = np.random.default_rng(0)
    ids = [rng.integers(4, len(VOCABULARY), length).tolist() for length in lengths]
    return ids, [[int(place > length // 2) for place in range(length)] for length in lengths]


def each_alone(model, ids, type_ids):
    with torch.no_grad():
        return [
            model(torch.tensor([row]), token_type_ids=torch.tensor([types]))[0][0].numpy()
            for row, types in zip(ids, type_ids, strict=True)
        ]


def runner(folder):
    def run(graph_dir, pairs):
        model = OnnxModel(folder, graph_dir, 1)
        return [model.run([e.ids], [e.type_ids])[0].tolist() for e in PairTokenizer(folder).encode(pairs)]

    return run


def build(folder, precision="fp32", task="nli", run=None):
    graph_dir = folder.parent / precision
    compiled = compile_model(folder, graph_dir, task=task, precision=precision, run=run or runner(folder))
    return compiled, OnnxModel(folder, graph_dir, 2)


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "model"


@pytest.fixture(scope="module")
def int8(tmp_path_factory):
    folder = tmp_path_factory.mktemp("int8") / "model"
    return save_random(folder, *ARCHITECTURES["deberta-v3"]), *build(folder, "int8")


@pytest.mark.parametrize("name", ARCHITECTURES)
def test_fp32_graph_gives_the_logits_of_transformers(folder, name):
    reference = save_random(folder, *ARCHITECTURES[name])
    batch = sequences(9, 384, 3, 150)

    _, model = build(folder)

    np.testing.assert_allclose(model.run(*batch), each_alone(reference, *batch), atol=2e-5)


def test_position_scores_are_right_on_both_sides_of_each_change_in_their_blocks(folder):
    reference = save_random(folder, *ARCHITECTURES["deberta-v3"])
    _, model = build(folder)

    for length in (1, 2, 95, 96, 97, 191, 193, 287, 289, 512, 600):
        text = sequences(length)
        np.testing.assert_allclose(model.run(*text), each_alone(reference, *text), atol=2e-5)


@pytest.mark.parametrize("name", ["bert", "xlm-roberta"])
@pytest.mark.parametrize(("precision", "tolerance"), [("fp32", 1e-5), ("int8", 0.03)])
def test_sentence_encoder_gives_the_unit_mean_of_its_tokens(folder, name, precision, tolerance):
    reference = save_random(folder, *ARCHITECTURES[name], kind=transformers.AutoModel)
    batch = sequences(9, 60, 2)
    means = np.array([tokens.mean(axis=0) for tokens in each_alone(reference, *batch)])

    compiled, model = build(folder, precision, "embedding")

    assert compiled.precision == precision
    expected = means / np.linalg.norm(means, axis=1, keepdims=True)
    np.testing.assert_allclose(model.run(*batch), expected, atol=tolerance)


def test_int8_graph_follows_transformers(int8):
    reference, compiled, model = int8
    batch = sequences(*range(5, 385, 25))

    fidelity = compare_logits(each_alone(reference, *batch), model.run(*batch))

    assert compiled.precision == "int8"
    assert fidelity.faithful


@given(lengths=st.lists(st.integers(3, 384), min_size=2, max_size=4))
def test_an_answer_does_not_depend_on_its_batch(int8, lengths):
    *_, model = int8
    ids, type_ids = sequences(*lengths)

    np.testing.assert_allclose(model.run(ids, type_ids)[:1], model.run(ids[:1], type_ids[:1]), atol=1e-6)


def test_overlapping_calls_give_the_answers_of_lone_ones(int8):
    *_, model = int8
    batches = [sequences(length, 300) for length in range(10, 300, 20)]
    lone = [model.run(*batch) for batch in batches]

    with ThreadPoolExecutor(4) as pool:
        np.testing.assert_allclose(list(pool.map(lambda batch: model.run(*batch), batches)), lone, atol=1e-6)


def refuse(logits):
    raise ModelError("The worker failed: no such operator.")


@pytest.mark.parametrize(("faulty_runs", "expected"), [(0, "int8"), (1, "int8-mixed"), (2, "fp32")])
@pytest.mark.parametrize("fault", [np.negative, lambda logits: logits * np.nan, refuse])
def test_compiling_falls_back_when_this_machine_gets_int8_wrong(folder, faulty_runs, expected, fault):
    write_checkpoint(folder)
    faults = iter([np.asarray, *[fault] * faulty_runs, np.asarray])

    def run(graph_dir, pairs):
        return next(faults)(np.array(runner(folder)(graph_dir, pairs))).tolist()

    compiled, _ = build(folder, "int8", run=run)

    assert compiled.precision == expected
    assert (b"MatMulInteger" in (folder.parent / "int8/graph.onnx").read_bytes()) == (expected != "fp32")
    assert sorted(path.name for path in (folder.parent / "int8").iterdir()) == ["graph.onnx", "weights.bin"]


@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16])
def test_a_half_precision_checkpoint_gives_the_answers_of_its_fp32_copy(tmp_path, dtype):
    answers = []
    for name, stored in (("half", dtype), ("copy", np.float32)):
        file = write_checkpoint(tmp_path / name / "model") / "model.safetensors"
        save_file({key: value.astype(dtype).astype(stored) for key, value in load_file(file).items()}, file)
        answers.append(build(file.parent)[1].run(*sequences(20)))

    np.testing.assert_array_equal(*answers)


def test_a_token_outside_the_vocabulary_is_an_error(int8):
    with pytest.raises(ValueError, match="vocabulary"):
        int8[-1].run([[2, len(VOCABULARY), 3]], [[0, 0, 0]])


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"classifier.bias": None}, "classifier.bias is missing"),
        ({"classifier.bias": np.zeros(4, np.float32)}, r"classifier.bias has shape \(4,\).*\(3,\)"),
        ({"classifier.bias": np.zeros(3, np.int8)}, "classifier.bias holds I8"),
        ({"classifier.bias": np.full(3, np.nan, np.float32)}, "classifier.bias .* not finite"),
        ({"bert.adapter.weight": np.zeros(3, np.float32)}, "does not know: bert.adapter.weight"),
    ],
)
def test_a_faulty_tensor_is_refused_by_name(folder, change, words):
    file = write_checkpoint(folder) / "model.safetensors"
    save_file({key: value for key, value in (load_file(file) | change).items() if value is not None}, file)

    with pytest.raises(ModelError, match=words):
        build(folder)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("model_type", "bart"),
        ("hidden_act", "relu"),
        ("position_embedding_type", "relative_key"),
        ("is_decoder", True),
        ("num_attention_heads", 5),
    ],
)
def test_an_unsupported_setting_is_refused_by_name(folder, name, value):
    file = write_checkpoint(folder) / "config.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | {name: value}))

    with pytest.raises(ModelError, match=name):
        build(folder)


def test_an_encoder_that_does_not_pool_by_the_mean_is_refused(folder):
    (write_checkpoint(folder, labels=None) / "1_Pooling").mkdir()
    (folder / "1_Pooling/config.json").write_text('{"pooling_mode_cls_token": true}')

    with pytest.raises(ModelError, match="pooling other than the mean"):
        build(folder, task="embedding")


def test_rounding_keeps_products_closer_than_rounding_each_weight():
    rng = np.random.default_rng(0)
    weight = rng.normal(size=(96, 40)).astype(np.float32)
    fitted, unseen = (rng.normal(size=(2, 500, 8)) @ rng.normal(size=(8, 96))).astype(np.float32)

    integers, steps = round_weights(weight, fitted, max_pair_sum=127)

    def error(rounded):
        return np.linalg.norm(unseen @ (rounded * steps - weight))

    assert error(integers) < 0.7 * error(np.rint(weight / steps))


@pytest.mark.parametrize(("width", "group"), [(64, 32), (24, 8), (7, 1)])
def test_levelling_tames_an_outlier_and_changes_no_product(width, group):
    rng = np.random.default_rng(0)
    x = rng.normal(3, size=(200, width)).astype(np.float32)
    x[0, 0] = 300
    before, after = (Linear(rng.normal(size=(width, width)).astype(np.float32), x[row]) for row in (1, 2))

    levelling = fit_levelling(x, after.weight, Mixer(width, 32))

    assert np.abs(levelling(x)).max() < 100 / group**0.5
    np.testing.assert_allclose(levelling.undone_by(after)(levelling(x)), after(x), atol=1e-3)
    np.testing.assert_allclose(levelling.done_by(before)(x), levelling(before(x)), atol=1e-3)


def test_a_smooth_position_table_shrinks_and_a_rough_one_stays_whole():
    rng = np.random.default_rng(0)
    smooth = (np.sin(np.arange(64)[:, None] / [3, 7, 11, 20]) @ rng.normal(size=(4, 32))).astype(np.float32)
    rough, vectors = rng.normal(size=(2, 64, 32)).astype(np.float32)

    table = low_rank_table(smooth, 1, vectors, max_error=0.01)

    assert table.rows.shape == (1, 64, 4)
    np.testing.assert_allclose(vectors @ table.projection[0] @ table.rows[0].T, vectors @ smooth.T, atol=1e-3)
    assert low_rank_table(rough, 1, vectors, max_error=0.01).projection is None
