"""`eval`, from the command line and from Python."""

import json
from html.parser import HTMLParser

import pytest
from hosted_server import SCOPE
from places import ROOT

from synapse_decisions import Choice, DecisionPort, InputError
from synapse_decisions.evaluation.api import evaluate
from synapse_decisions.evaluation.html import render_html
from synapse_decisions.evaluation.labelled import load_labelled

CORPUS = ROOT / "fixtures/corpus/evidence.jsonl"
TRAINING, HELD_OUT = "0123", "cdef"
"""The digits that the hashes of such families start with."""


def write_lines(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def pairs(labels, side=TRAINING):
    return [
        {
            "id": f"{side}{n}",
            "family": f"{side[n % 4]}a{n:08}",
            "source": f"Box {side}{n} is red.",
            "claim": "It is red.",
            "label": label,
        }
        for n, label in enumerate(labels)
    ]


def saved_with(tmp_path, rows, probabilities):
    """A saved run of these rows, whose answers are abstentions with the given probabilities."""
    evaluate(rows, ["rules"], save=tmp_path)
    lines = [json.loads(line) for line in (tmp_path / "rules.jsonl").read_text().splitlines()]
    for line, numbers in zip(lines, probabilities, strict=True):
        line["answers"]["relation"] |= {
            "status": "abstained",
            "value": None,
            "reason": "low_confidence",
            "probabilities": dict(zip(("supports", "contradicts", "insufficient"), numbers, strict=True)),
        }
    return write_lines(tmp_path / "model.jsonl", lines)


def test_a_run_is_reported_with_pins_and_scores_the_same_once_saved(cli, tiny, tmp_path):
    common = ["eval", CORPUS, "--limit", 45, "--json"]
    live = json.loads(cli(*common, "--save-decisions", tmp_path).stdout)
    tiny.write_text(json.dumps({"schema": "synapse.decision-providers/1", "providers": {}}))
    again = json.loads(cli(*common, "--decisions", tmp_path / "tiny.jsonl").stdout)

    ours = live["results"][0]
    assert [result["name"] for result in live["results"]] == ["tiny", "rules", "majority"]
    assert (live["schema"], live["seed"], live["resamples"]) == ("synapse.evaluation/1", 731, 2000)
    assert len(ours["steps"][0]["graph_sha256"]) == 64
    assert {name: m["rows"] for name, m in ours["by_language"].items()} == {"en": 36, "pt": 9}
    assert ours["by_variant"]["hearsay"]["rows"] == 3
    assert ours["timing"]["warm_rows"] == 20
    assert again["results"][0] == ours | {"timing": None}


def test_rows_that_cannot_be_judged_are_counted_and_shown(cli, tiny, tmp_path):
    rows = pairs(["supports", "contradicts", ""])
    rows[0]["source"] = "word " * 1000

    shown = cli("eval", write_lines(tmp_path / "rows.jsonl", rows), status=3).stdout

    assert "tiny could not judge 1 of 2 rows (1 input_too_long)" in shown
    assert "1 row(s) have no label" in shown


def test_a_bad_label_stops_the_run_and_names_its_line(cli, tmp_path):
    path = tmp_path / "rows.csv"
    path.write_text("source,claim,label\na,b,supports\nc,d,suports\n")

    assert "Line 3 of rows.csv: The label 'suports'" in cli("eval", path, status=2).stderr


def test_binary_labels_add_up_the_two_ways_of_not_supporting(tmp_path):
    rows = pairs(["not_supported"])
    result = evaluate(rows, decisions=[saved_with(tmp_path, rows, [(0.4, 0.3, 0.3)])]).results[0]

    assert result.overall.accuracy.value == 1
    assert result.overall.brier.value == pytest.approx(2 * 0.4**2)


def test_the_threshold_comes_from_training_rows_alone(tmp_path):
    rows = pairs(["supports"] * 20 + ["contradicts"] * 5) + pairs(
        ["contradicts"] * 5 + ["supports"] * 30, HELD_OUT
    )
    sure, unsure = (0.9, 0.1, 0), (0.6, 0.4, 0)
    path = saved_with(tmp_path, rows, [sure] * 20 + [unsure] * 5 + [sure] * 5 + [unsure] * 30)

    threshold = evaluate(rows, decisions=[path]).results[0].threshold

    assert threshold.value == 0.9
    assert (threshold.held_out.accepted, threshold.held_out.accepted_accuracy.value) == (5, 0)
    assert "misses the target" in threshold.summary(0.95)
    assert evaluate(load_labelled(rows).subset(held_out=True), decisions=[path]).results[0].threshold is None


def test_an_unreachable_target_disables_predictions(cli, tmp_path):
    rows = pairs(["supports", "contradicts"] * 15)
    path = saved_with(tmp_path, rows, [(0.99, 0.01, 0)] * 30)

    shown = cli("eval", write_lines(tmp_path / "rows.jsonl", rows), "--decisions", path).stdout

    assert "predictions are disabled (threshold 1.01)" in shown


def test_saved_decisions_follow_their_rows_and_gaps_and_edits_are_reported(tmp_path):
    rows = pairs(["supports", "contradicts", "insufficient"])
    path = saved_with(tmp_path, rows, [(1, 0, 0), (0, 1, 0), (0, 0, 1)])
    rows[0]["claim"] = "Edited since."

    report = evaluate([*pairs(["supports"], HELD_OUT), *reversed(rows)], decisions=[path])

    result = report.results[0]
    assert (result.overall.accuracy.value, result.overall.not_judged) == (1, {"no_decision": 1})
    assert "1 decision(s) were matched by record_id or place alone" in result.notes[0]
    assert not report.judged
    with pytest.raises(InputError, match="No decision in"):
        evaluate(pairs(["supports"], HELD_OUT), decisions=[path])
    with pytest.raises(InputError, match="is not a decision"):
        evaluate(rows, decisions=[write_lines(path, [{"answers": {"relation": 1}, "provenance": {}}])])


@pytest.mark.parametrize("ids", [("a,", "b,", "c,"), ("a,", "a,", "c,"), ("", "", "")])
def test_a_map_export_is_scored_with_ids_repeated_ids_or_none(cli, tmp_path, ids):
    lines = ["It is red.,It is red.,yes", "It is red.,It is not red.,no", "It is red.,,"]
    path, export = tmp_path / "rows.csv", tmp_path / "run.jsonl"
    path.write_text("\n".join(["id," * bool(ids[0]) + "source,claim,label", *map(str.__add__, ids, lines)]))
    fields = ["--source-field", "source", "--claim-field", "claim"]
    cli("map", path, *fields, "--provider", "rules", "--output", export, status=3)

    overall = evaluate(path, decisions=[export]).results[0].overall

    assert (overall.judged, overall.accuracy.value) == (2, 1)


def test_ready_made_ports_are_scored_side_by_side_and_stay_open():
    with DecisionPort.open("rules") as port:
        report = evaluate(pairs(["supports", "supports", "contradicts"]), [port, "rules"])

        assert port.classify("It is red.", "It is red.").judged
    assert [result.name for result in report.results] == ["rules", "rules-2", "majority"]
    assert report.results[-1].overall.accuracy.value == pytest.approx(2 / 3)


def test_hosted_rows_need_a_scope_and_stop_at_the_ceiling(cli, configure, hosted, tmp_path):
    configure({"hosted": hosted.entry()}, network_backends=True)
    command = ["eval", write_lines(tmp_path / "rows.jsonl", pairs(["supports"] * 5)), "--provider", "hosted"]

    cli(*command, status=2)
    assert not hosted.requests
    assert "2 budget_exhausted" in cli(*command, "--scope", SCOPE, "--max-calls", 3, status=3).stdout
    assert len(hosted.requests) == 3
    assert "label" not in hosted.requests[0].body["state"]


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.text = [], set(), ""
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self.attributes |= {name for name, _ in attrs}

    def handle_data(self, data):
        self.text += data


def test_the_page_has_both_plots_loads_nothing_and_keeps_text_as_text(tiny):
    hostile = ['<script src="x"></script>', '"><img onerror=x>{{ 7 * 7 }}']
    rows = [
        {"state": f"Text {n}", "label": text, "variant": text, "language": text}
        for n, text in enumerate(hostile)
    ]

    page = Page(render_html(evaluate(load_labelled(rows, {hostile[0]: Choice("Which?", hostile)}))))

    assert page.tags.count("svg") == 2
    assert not {"script", "img", "link"} & set(page.tags)
    assert not {"src", "href", "onerror"} & page.attributes
    assert all(text in page.text for text in hostile)


def test_the_page_cannot_overwrite_the_labelled_file(cli, tmp_path):
    path = write_lines(tmp_path / "rows.jsonl", pairs(["supports"]))
    before = path.read_text()

    cli("eval", path, "--provider", "rules", "--html", path, status=2)
    cli("eval", path, "--provider", "rules", "--html", tmp_path / "report.html")

    assert path.read_text() == before
    assert "Evaluation of rows.jsonl" in (tmp_path / "report.html").read_text()


def test_saving_decisions_never_replaces_a_file(tmp_path):
    path = write_lines(tmp_path / "rules.jsonl", pairs(["supports"]))

    with pytest.raises(InputError, match="already exists"):
        evaluate(path, ["rules"], save=tmp_path)
    assert load_labelled(path).rows[0].gold == "supports"


def test_a_template_and_a_context_reach_the_provider(cli, tmp_path, configure, hosted):
    configure({"hosted": hosted.entry()}, network_backends=True)
    rows = write_lines(tmp_path / "rows.jsonl", [{"subject": "Late", "body": "It came.", "label": "yes"}])
    write_lines(tmp_path / "rows.question.json", [{"type": "noul", "instructions": "Late?"}])
    shaping = ("--template", "{subject}: {body}", "--context", "A shop.")
    cli("eval", rows, *shaping, "--provider", "hosted", "--scope", SCOPE)

    assert [request.body["state"] for request in hosted.requests] == ["A shop.\n\nLate: It came."]
    assert "not both" in cli("eval", rows, *shaping, "--project", "body", status=2).stderr
