"""The port's contract, on a real worker."""

import asyncio
import itertools
import json
import os
import queue
import random
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st
from tiny import pinned, write_checkpoint

from synapse_decisions import DecisionPort, InputError, ModelError, Noul, Request
from synapse_decisions.models.home import Home
from synapse_decisions.models.importing import import_model
from synapse_decisions.providers.local import scheduler
from synapse_decisions.providers.local.batching import MAX_BATCH_TOKENS, Lane, Queue, QueuedCall, QueuedPair
from synapse_decisions.providers.registry import READ_AHEAD


@pytest.fixture
def port(tiny):
    with DecisionPort.open() as port:
        yield port


def probabilities(decision):
    return decision.answers["relation"].probabilities


def sample_requests(count):
    rng = random.Random(7)
    return [
        Request.classify("".join(rng.choices("abc de", k=rng.randint(1, 90))) + "x", "claim")
        for _ in range(count)
    ]


def test_384_tokens_are_judged_and_385_abstain_with_the_sizes(port):
    at_limit = port.classify("a " * 380, "b")
    assert at_limit.usage.input_tokens == 384
    assert at_limit.judged
    answer = port.classify("a " * 381, "b").answers["relation"]
    assert (answer.reason, answer.probabilities) == ("input_too_long", None)
    assert "385" in answer.detail
    assert "384" in answer.detail


def test_8_kib_are_judged_and_one_more_byte_abstains(port):
    assert port.classify("é" + " " * 8190, "b").judged
    answer = port.classify("é" + " " * 8191, "b").answers["relation"]
    assert answer.reason == "input_too_long"
    assert "8,193" in answer.detail


@pytest.mark.parametrize("blank", ["", " \n\t", "\u200b\ufeff", "\0", "\ud800", None, 7])
def test_blank_or_non_text_input_is_an_error(port, blank):
    with pytest.raises(InputError):
        port.classify(blank, "claim")
    with pytest.raises(InputError):
        port.classify("source", blank)


@pytest.mark.parametrize(
    ("source", "claim"), [("𐐀𐐁𐐂", "claim"), ("a source", "the winner is 𐐀"), ("☃", "claim")]
)
def test_text_that_the_tokenizer_cannot_read_is_never_accepted(port, source, claim):
    assert port.classify(source, claim, threshold=0).answers["relation"].reason == "low_confidence"


def test_an_answer_cannot_pass_for_a_boolean(port):
    with pytest.raises(TypeError):
        bool(port.classify("source", "claim").answers["relation"])


def test_the_questions_threshold_beats_the_providers(configure, tiny_entry):
    configure({"tiny": tiny_entry | {"threshold": 1.0}})
    with DecisionPort.open() as port:
        doubtful = port.classify("source", "claim").answers["relation"]
        assert (doubtful.status, doubtful.reason, doubtful.value) == ("abstained", "low_confidence", None)
        top = max(doubtful.probabilities.values())
        assert port.classify("source", "claim", threshold=top).answers["relation"].status == "answered"


def test_an_answer_does_not_depend_on_its_batch_or_caller(port):
    requests = sample_requests(60)
    alone = [pytest.approx(probabilities(port.submit(r).result()), abs=1e-5) for r in requests]

    async def stream():
        for request in requests:
            yield request

    async def asynchronously():
        gathered = await asyncio.gather(*(port.aclassify(r.state, "claim") for r in requests))
        return gathered, [decision async for decision in port.adecide_many(stream())]

    with ThreadPoolExecutor(8) as pool:
        threaded = list(pool.map(lambda r: port.classify(r.state, "claim"), requests))
    for decisions in (port.decide_many(requests), threaded, *asyncio.run(asynchronously())):
        assert list(map(probabilities, decisions)) == alone


def test_decide_many_is_lazy(port):
    drawn = itertools.count()
    endless = (Request.classify(f"source {n}", "claim") for n in drawn)
    assert len(list(itertools.islice(port.decide_many(endless), 5))) == 5
    assert next(drawn) <= READ_AHEAD + 5


def test_the_async_twins_fail_and_answer_as_the_others_do(port):
    sources = {"faq": "Refunds take five days. Parcels go by road."}

    def failing():
        yield from (Request.classify(source, "claim") for source in ("one", "two"))
        raise OSError("The disk is gone")

    async def twins():
        before = []
        with pytest.raises(OSError, match="disk is gone"):  # noqa: PT012
            async for decision in port.adecide_many(failing()):
                before.append(decision)
        with pytest.raises(InputError, match="text by id"):
            await port.averify("claim", "a text")
        return (
            before,
            await port.averify("Refunds are quick.", sources),
            await port.aask("one", {"q": Noul("Late?")}),
        )

    before, verified, asked = asyncio.run(twins())
    assert len(before) == 2
    assert verified.answers == port.verify("Refunds are quick.", sources).answers
    assert asked.answers == port.ask("one", {"q": Noul("Late?")}).answers


def test_plans_come_in_order_with_errors_in_their_places(port):
    requests = [
        Request("" if n == 70 else "a state", {f"q{i}": Noul("Late?") for i in range(n % 3 + 1)})
        for n in range(99)
    ]
    planned = list(port.plan_each(requests))
    assert isinstance(planned.pop(70), InputError)
    assert planned == [port.plan(request) for request in requests if request.state]


def test_a_bad_request_raises_in_its_place_and_loses_none_before_it(port):
    decisions = port.decide_many(Request.classify(source, "claim") for source in ("one", "two", ""))
    assert [next(decisions).judged, next(decisions).judged] == [True, True]
    with pytest.raises(InputError):
        next(decisions)


def test_sources_share_one_operations_calls(configure, tiny_entry):
    configure({"tiny": tiny_entry | {"max_calls": 2}})
    with DecisionPort.open() as port:
        decisions = port.decide_together(sample_requests(3))
        assert [decision.judged for decision in decisions] == [True, True, False]
        assert decisions[2].answers["relation"].reason == "budget_exhausted"
        with pytest.raises(InputError, match="at most 8"):
            port.decide_together(sample_requests(9))


def test_a_full_queue_refuses_interactive_work_and_makes_bulk_work_wait(port, monkeypatch):
    monkeypatch.setattr(scheduler, "MAX_QUEUED_PAIRS", 2)
    requests = sample_requests(100)
    assert all(decision.judged for decision in port.decide_many(requests))
    futures = [port.submit(request) for request in requests]
    assert "overloaded" in {future.result().answers["relation"].reason for future in futures}


def test_a_cache_holds_raw_output_and_no_failures(port):
    class Memory:
        def __init__(self):
            self.readings = {}

        def get(self, keys):
            return {key: self.readings[key] for key in keys if key in self.readings}

        def put(self, readings):
            self.readings |= readings

    cached = port.using(cache=Memory())
    first, again = (
        cached.classify("source", "claim", threshold=1),
        cached.classify("source", "claim", threshold=0),
    )
    assert (again.usage.calls, again.answers["relation"].cached) == (0, True)
    assert (first.answers["relation"].status, again.answers["relation"].status) == ("abstained", "answered")
    assert probabilities(again) == probabilities(first)
    assert [cached.classify("a " * 400, "b").usage.calls for _ in range(2)] == [1, 1]


def test_a_closed_port_says_so(port):
    port.close()
    with pytest.raises(InputError, match="closed"):
        port.classify("source", "claim")


def test_labels_are_mapped_by_name(configure, tiny_entry, tmp_path, home):
    reordered = write_checkpoint(tmp_path / "reordered", labels=("CONTRADICTION", "Entailment", "neutral"))
    configure({"usual": tiny_entry, "reordered": tiny_entry | pinned(import_model(reordered, Home(home)))})
    with DecisionPort.open("usual") as usual, DecisionPort.open("reordered") as other:
        a, b = probabilities(usual.classify("s", "c")), probabilities(other.classify("s", "c"))
    assert [b["contradicts"], b["supports"], b["insufficient"]] == [
        a["supports"],
        a["insufficient"],
        a["contradicts"],
    ]

    with pytest.raises(ModelError, match="id2label"):
        import_model(
            write_checkpoint(tmp_path / "unnamed", labels=("LABEL_0", "LABEL_1", "LABEL_2")), Home(home)
        )


def test_cli_prints_one_decision_a_source_in_the_order_typed(tiny, cli, tmp_path):
    long = tmp_path / "long.txt"
    long.write_text("a " * 400)
    result = cli(
        "classify",
        "--claim",
        "b",
        "--source",
        "x",
        "--source-file",
        long,
        "--source",
        "y z",
        "--json",
        status=3,
    )
    decisions = [json.loads(line) for line in result.stdout.splitlines()]
    assert [decision["usage"]["input_tokens"] for decision in decisions] == [5, 0, 6]
    assert decisions[0]["schema"] == "synapse.decision/1"
    assert (
        decisions[1]["answers"]["relation"].items()
        >= {
            "type": "relation",
            "status": "abstained",
            "value": None,
            "reason": "input_too_long",
            "probabilities": None,
            "calibration": "none",
            "confidence": None,
            "confidence_source": None,
            "cached": False,
            "step": 0,
        }.items()
    )
    [step] = decisions[0]["provenance"]["steps"]
    assert all(len(step[f"{part}_sha256"]) == 64 for part in ("manifest", "graph", "python", "rubric"))


def test_cli_names_the_cause_of_bad_input(tiny, cli, tmp_path):
    (tmp_path / "utf16.txt").write_text("text", encoding="utf-16")
    assert (
        "UTF-8" in cli("classify", "--claim", "c", "--source-file", tmp_path / "utf16.txt", status=2).stderr
    )
    assert "blank" in cli("classify", "--claim", " ", "--source", "s", status=2).stderr
    assert "--source" in cli("classify", "--claim", "c", status=2).stderr
    stderr = cli("classify", "--claim", "c", "--source", "s", "--provider", "\x1b[2Jx", status=2).stderr
    assert "tiny" in stderr
    assert "\x1b" not in stderr


@given(
    st.lists(
        st.tuples(st.booleans(), st.sampled_from("ab"), st.lists(st.integers(1, 384), min_size=1)), max_size=8
    )
)
def test_batches_hold_every_pair_once_within_one_lane_and_the_token_budget(jobs):
    queue, items = Queue(), set()
    for bulk, rubric, lengths in jobs:
        job = QueuedCall(Lane("score", None, rubric), bulk, None)
        job.waiting = [QueuedPair(job, index, ("", ""), tokens) for index, tokens in enumerate(lengths)]
        items |= set(job.waiting)
        queue.add(job)
    while batch := queue.take():
        assert len({item.job.lane for item in batch}) == 1
        assert len(batch) == 1 or max(item.tokens for item in batch) * len(batch) <= MAX_BATCH_TOKENS
        for item in batch:
            items.remove(item)
    assert not items


def test_cli_refuses_a_second_value_that_would_replace_the_first(cli):
    scoped = ("--source", "secret", "--scope", "private", "--source", "open", "--scope", "public")
    assert "--scope takes one value" in cli("classify", "--claim", "c", *scoped, status=2).stderr


def test_cli_survives_a_closed_pipe_and_a_narrow_encoding(tiny, cli):
    arguments = ("classify", "--claim", "a b", "--source", "c d")
    narrow = os.environ | {"PYTHONIOENCODING": "latin-1"}
    assert "supports" in cli(*arguments, env=narrow, encoding="latin-1").stdout
    reading, writing = os.pipe()
    os.close(reading)
    command = [sys.executable, "-m", "synapse_decisions", *arguments, "--provider", "rules"]
    closed = subprocess.run(command, stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert (closed.returncode, closed.stderr) == (141, b"")


def test_a_fault_of_the_system_in_a_batch_reaches_its_callers(port, monkeypatch):
    async def fail(*_):
        raise OSError("Too many open files")

    monkeypatch.setattr(scheduler.Scheduler, "_outputs", fail)
    with pytest.raises(OSError, match="Too many"):
        port.submit(Request.classify("a source", "a claim"), bulk=True).result(60)


def test_cli_says_when_a_files_name_is_judged_as_text(cli):
    sources = ("--source", __file__, "--source", "word " * 1000)
    assert cli("classify", "--provider", "rules", "--claim", "c", *sources).stderr.count("--source-file") == 1


def test_a_callback_may_submit_and_is_told_that_it_cannot_wait(port):
    seen = queue.Queue()

    def callback(_):
        try:
            port.classify("a source", "a claim")
        except InputError as error:
            seen.put(error)
        seen.put(port.submit(Request.classify("a source", "a claim")))

    port.submit(Request.classify("a source", "a claim")).add_done_callback(callback)  # The worker is cold.
    assert "callback" in str(seen.get(timeout=60))
    assert seen.get(timeout=60).result(60).judged


def test_a_request_keeps_its_own_plain_copy_of_the_state():
    class Cell(str):
        pass

    def reusing_one_dict():
        row = {}
        for text in ("late", "early", Cell("late"), "early"):
            row["text"] = text
            yield Request(row, {"q": Noul("late")})

    with DecisionPort.open("rules") as port:
        values = [decision.answers["q"].value for decision in port.decide_many(list(reusing_one_dict()))]
    assert values == [True, None, True, None]


def test_a_long_state_reports_its_progress(port):
    seen = []
    source = " ".join(f"Fact number {number} is here." for number in range(60))
    assert port.using(on_progress=seen.append).classify(source, "A fact.", long=True).judged
    assert {progress.stage for progress in seen} == {"indexing", "judging"}
