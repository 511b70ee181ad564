"""Nothing leaves, and no key is read, until every gate is open. No key is ever shown."""

import json
import logging

import pytest
from hosted_server import KEY, KEY_ENV, MODELS, SCOPE, HostedServer, Response, valid_reply

from synapse_decisions import ConfigError, ConsentError, DecisionPort, InputError, Noul, Request
from synapse_decisions.providers.hosted import endpoint

SOURCE = "The canary kettle leaked."
FAULTY = {"faulty": Noul("Is it faulty?")}
GATES = {
    "network_backends": {"top": {}},
    "offline": {"offline": True},
    "pinned": {"entry": {"model": "jev-latest"}},
    "acknowledge_source_egress": {"entry": {"acknowledge_source_egress": False}},
    "no scope": {"request": {"scope": None}},
    "no scope:": {"request": {"scope": None, "claim_scope": SCOPE}},
    r"egress_scopes \(none\)": {"entry": {"egress_scopes": []}},
    "scope 'private'": {"request": {"scope": "private", "claim_scope": SCOPE}},
    "scope 'Public'": {"request": {"scope": "Public"}},
    "scope 'public/hr'": {"request": {"scope": "public/hr"}},
    "scope 'pub'": {"request": {"scope": "pub"}},
    r"egress_scopes \('\*'\)": {"entry": {"egress_scopes": ["*"]}},
    "claim's scope 'private'": {"request": {"claim_scope": "private"}},
    "claim's scope ''": {"request": {"claim_scope": ""}},
    "Structured state": {"request": {"state": {"text": SOURCE}}},
    "fields that may leave": {"request": {"state": [SOURCE]}},
}


@pytest.fixture
def secrets_read(monkeypatch):
    names, read_secret = [], endpoint.read_secret
    monkeypatch.setattr(endpoint, "read_secret", lambda name: names.append(name) or read_secret(name))
    return names


@pytest.mark.parametrize("kind", MODELS)
@pytest.mark.parametrize("message", GATES)
def test_a_shut_gate_means_no_key_and_no_connection(hosted, configure, secrets_read, kind, message):
    gate = GATES[message]
    entry = hosted.entry(kind, **gate.get("entry", {}))
    configure({"hosted": entry}, **gate.get("top", {"network_backends": True}))
    request = Request(**{"state": SOURCE, "questions": FAULTY, "scope": SCOPE} | gate.get("request", {}))

    with DecisionPort.open("hosted", offline=gate.get("offline", False)) as port:
        with pytest.raises(ConsentError, match=message):
            port.plan(request)
        with pytest.raises(ConsentError, match=message):
            port.submit(request).result()

    assert (hosted.connections, secrets_read) == (0, [])


def test_open_gates_send_exactly_the_plan(hosted, open_hosted, secrets_read):
    port = open_hosted()
    state = {"review": {"text": SOURCE, "author": "Ana"}, "stars": 1, "email": "ana@example.com"}
    request = Request(state, FAULTY, SCOPE, fields=["review.text", "stars"])

    [plan] = port.plan(request)
    assert (hosted.connections, secrets_read) == (0, [])
    port.submit(request).result()

    [sent] = hosted.requests
    assert (sent.body, hosted.url + sent.path) == (plan.body, plan.url)
    assert sent.body["state"] == {"review": {"text": SOURCE}, "stars": 1}
    assert (sent.headers["Authorization"], secrets_read) == (f"Bearer {KEY}", [KEY_ENV])


@pytest.mark.parametrize(
    ("kind", "model"),
    [
        ("jev", "jev-preview"),
        ("jev", "JEV-LATEST"),
        ("jev", "jev"),
        ("jev", "jev-1.14"),
        ("openrouter", "~typesafe/jev-1.14"),
        ("openrouter", "typesafe/jev-1"),
        ("openrouter", "openrouter/auto"),
        ("llm", "llama3:latest"),
        ("llm", "vendor2/chat"),
        ("llm", "gpt-4o"),
        ("llm", "gpt-4.1-mini"),
        ("llm", "o3"),
        ("llm", "llama3"),
        ("llm", "gpt-3.5-turbo-16k"),
        ("openai", "gpt-5"),
        ("openrouter", "google/gemini-2.5-pro"),
        ("jev", "gpt-4o"),
    ],
)
def test_a_moving_model_name_is_refused(hosted, open_hosted, kind, model):
    with pytest.raises(ConsentError, match="pinned"):
        open_hosted(kind, model=model, expected_model=MODELS[kind]).ask(SOURCE, FAULTY, scope=SCOPE)
    assert hosted.connections == 0


@pytest.mark.parametrize(
    ("model", "expected"),
    [
        ("gpt-4o-2024-08-06", None),
        ("gpt-4-0613", None),
        ("gemini-1.5-pro-002", None),
        ("llama3.1:8b", None),
        ("mixtral-8x7b-instruct", None),
        ("own-model@6f5cf0a", None),
        ("vendor-chat-4", "vendor-chat-4"),
    ],
)
def test_the_name_of_one_release_is_accepted(open_hosted, model, expected):
    port = open_hosted("llm", model=model, expected_model=expected)
    assert port.ask(SOURCE, FAULTY, scope=SCOPE).usage.calls == 1


def test_one_source_without_consent_stops_them_all(hosted, open_hosted):
    requests = [Request.classify(SOURCE, "It leaked.", scope=scope) for scope in (SCOPE, "private")]
    with pytest.raises(ConsentError):
        open_hosted().decide_together(requests)
    assert hosted.connections == 0


def test_a_request_past_the_limit_is_refused_with_its_size(hosted, open_hosted):
    with pytest.raises(InputError, match=r"1,200,\d+ bytes"):
        open_hosted().ask("é" * 600_000, FAULTY, scope=SCOPE)
    assert hosted.connections == 0


@pytest.mark.parametrize("key", ["", f"{KEY}\n", f"Bearer {KEY}", f"{KEY}é", f"{KEY}\r\nX-Other: 1"])
def test_a_missing_or_malformed_key_is_a_config_error(hosted, open_hosted, monkeypatch, key):
    monkeypatch.setenv(KEY_ENV, key)
    monkeypatch.setenv("TYPESAFE_API_KEY", KEY)
    with pytest.raises(ConfigError, match=KEY_ENV) as raised:
        open_hosted().ask(SOURCE, FAULTY, scope=SCOPE)
    assert KEY not in str(raised.value)
    assert hosted.connections == 0


@pytest.mark.parametrize(
    "url",
    ["http://me:{key}@{host}", "http://{host}?key={key}", "http://{host}#{key}", "ftp://{host}", "{host}"],
)
def test_a_bad_base_url_is_refused_unseen(hosted, open_hosted, url):
    with pytest.raises(ConfigError, match="base_url") as raised:
        open_hosted(base_url=url.format(key=KEY, host=hosted.url.removeprefix("http://")))
    assert KEY not in str(raised.value)


@pytest.mark.parametrize(
    "url", ["http://api.invalid", "http://127.0.0.1.invalid", "http://localhost.invalid", ""]
)
def test_plain_http_is_for_loopback_alone(url):
    with pytest.raises(ConfigError, match="loopback"):
        endpoint.endpoint_url("hosted", url, "/systemone")


@pytest.mark.parametrize(
    ("base", "path"),
    [
        ("/", "/v1/chat/completions"),
        ("/v1/", "/v1/chat/completions"),
        ("/api", "/api/v1/chat/completions"),
        ("/v1/chat/completions", "/v1/chat/completions"),
        ("/v1beta/openai", "/v1beta/openai/chat/completions"),
    ],
)
def test_a_base_url_may_be_typed_as_vendors_print_it(hosted, open_hosted, base, path):
    open_hosted("llm", base_url=hosted.url + base).ask(SOURCE, FAULTY, scope=SCOPE)
    assert hosted.requests[0].path == path


def test_proxies_netrc_and_cookies_play_no_part(hosted, open_hosted, monkeypatch, tmp_path):
    (tmp_path / "netrc").write_text("machine 127.0.0.1 login me password other")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    hosted.respond = lambda request: Response(valid_reply(request), headers={"Set-Cookie": "seen=1"})
    with HostedServer() as proxy:
        for name in ("http_proxy", "all_proxy", "no_proxy"):
            for spelling in (name, name.upper()):
                monkeypatch.setenv(spelling, "" if name == "no_proxy" else proxy.url)
        port = open_hosted()
        port.ask(SOURCE, FAULTY, scope=SCOPE)
        port.ask(SOURCE, FAULTY, scope=SCOPE)

    assert proxy.connections == 0
    assert hosted.requests[1].headers["Authorization"] == f"Bearer {KEY}"
    assert "Cookie" not in hosted.requests[1].headers


@pytest.mark.parametrize(
    "echo",
    [
        lambda text, reply: Response({"detail": [{"msg": text, "input": text}]}, 422),
        lambda text, reply: Response({"error": {"code": text, "message": text}}, 401),
        lambda text, reply: Response(text.encode()),
        lambda text, reply: Response(f"{text}\r\n\r\n".encode(), status=None),
        lambda text, reply: Response(f'{{"{text}": 1, "{text}": 2}}'.encode()),
        lambda text, reply: reply | {"model": text},
        lambda text, reply: reply | {"answers": {text: {"type": "noul"}}},
        lambda text, reply: reply | {"answers": {"faulty": {"type": text}}},
        lambda text, reply: reply | {"answers": {"faulty": {"type": "noul", "choice": text}}},
    ],
)
def test_what_a_server_echoes_reaches_no_decision_or_log(hosted, open_hosted, caplog, echo):
    caplog.set_level(logging.INFO)
    hosted.respond = lambda request: echo(f"{KEY} {SOURCE}", valid_reply(request))

    decision = open_hosted().ask(SOURCE, FAULTY, scope=SCOPE)

    assert decision.answers["faulty"].reason == "provider_error"
    assert "canary" not in decision.to_json() + caplog.text


def test_the_command_line_gates_previews_and_sends(hosted, configure, cli):
    configure({"hosted": hosted.entry()}, network_backends=True)
    classify = ("classify", "--provider", "hosted", "--source", SOURCE, "--claim", "It leaked.")

    refused = cli(*classify, "--scope", SCOPE, "--claim-scope", "private", status=2)
    dry = cli(*classify, "--scope", SCOPE, "--dry-run", "--json")
    assert hosted.connections == 0
    answered = cli(*classify, "--scope", SCOPE, "--json")
    hosted.script.append(Response({"detail": KEY}, 401))
    failed = cli(*classify, "--scope", SCOPE, status=3)

    plan = json.loads(dry.stdout)
    assert plan["body"] == hosted.requests[0].body
    assert plan["estimate"]["cost_usd"] == pytest.approx(plan["estimate"]["input_tokens"] * 0.042e-6)
    assert json.loads(answered.stdout)["answers"]["relation"]["value"] == "supports"
    assert "HTTP 401" in failed.stdout
    assert not any(KEY in run.stdout + run.stderr for run in (refused, dry, answered, failed))
