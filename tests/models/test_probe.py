"""The probe, on a tiny model: its compiled graph, its torch export, and exports that are wrong."""

import json

import onnx
import pytest
import torch
import transformers
from onnx import numpy_helper
from onnxruntime.quantization import quantize_dynamic
from tiny import write_checkpoint

from synapse_decisions.core.errors import InputError, ModelError
from synapse_decisions.models.probe import probe

INPUTS = ["input_ids", "attention_mask", "token_type_ids"]

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::torch.jit.TracerWarning")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return write_checkpoint(tmp_path_factory.mktemp("probe") / "model")


def export(folder, path, *, names=INPUTS, dynamic=True, kind=transformers.AutoModelForSequenceClassification):
    ids = torch.arange(4, 20).reshape(2, 8)
    torch.onnx.export(
        kind.from_pretrained(folder).eval(),
        (ids, (ids < 18).long(), torch.zeros_like(ids)),
        path,
        input_names=names,
        dynamic_axes={name: {0: "texts", 1: "tokens"} for name in names if dynamic},
        dynamo=False,
    )
    return path


@pytest.fixture(scope="module")
def exported(folder):
    return export(folder, folder.parent / "export.onnx")


def test_the_command_passes_the_compiled_graph(cli, tiny):
    report = json.loads(cli("models", "probe", "tiny").stdout)

    assert report["passed"]
    assert report["fidelity"]["label_agreement"] == 1
    assert report["batch_shift"] < 1e-5
    assert report["versions"]["torch"] == torch.__version__


def test_a_faithful_export_passes(folder, exported):
    report = probe(folder, exported)

    assert (report.passed, report.failures) == (True, [])
    assert report.fidelity.max_shift < 1e-4
    assert [each.name for each in report.inputs] == INPUTS
    assert report.candidate_pairs_per_s > 0


def test_quantize_dynamic_fails_because_an_answer_depends_on_its_batch(folder, exported, tmp_path):
    quantize_dynamic(exported, tmp_path / "quantized.onnx")

    report = probe(folder, tmp_path / "quantized.onnx")

    assert not report.passed
    assert "depends on its batch" in report.failures[-1]


def test_an_export_with_its_labels_in_another_order_fails(folder, exported, tmp_path):
    model = onnx.load(exported)
    [weight] = [tensor for tensor in model.graph.initializer if tensor.name == "classifier.weight"]
    weight.CopyFrom(numpy_helper.from_array(numpy_helper.to_array(weight)[[1, 2, 0]], weight.name))
    onnx.save(model, tmp_path / "reordered.onnx")

    report = probe(folder, tmp_path / "reordered.onnx")

    assert (report.passed, report.fidelity.label_agreement) == (False, 0)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"names": ["x", *INPUTS[1:]]}, "Cannot feed x"),
        ({"dynamic": False}, "fails on 1 ×"),
        ({"kind": transformers.AutoModelForTokenClassification}, "not the classifier's logits"),
    ],
)
def test_an_export_that_cannot_stand_in_fails_with_the_cause(folder, tmp_path, options, words):
    report = probe(folder, export(folder, tmp_path / "odd.onnx", **options))

    assert (report.passed, report.fidelity) == (False, None)
    assert words in report.failures[0]


def test_a_file_that_is_not_onnx_is_an_error(folder):
    with pytest.raises(ModelError, match="cannot load"):
        probe(folder, folder / "config.json")


def test_a_sentence_encoder_is_not_probed(exported, tmp_path):
    with pytest.raises(InputError, match="not a classifier"):
        probe(write_checkpoint(tmp_path / "encoder", labels=None), exported)
