"""What the command says when something is amiss before it can start."""

import os
import signal
import sys

import click
import pytest

from synapse_decisions import ConfigError, IntegrityError
from synapse_decisions.cli import main
from synapse_decisions.config.provider_file import parse_config
from synapse_decisions.core.errors import require_extra
from synapse_decisions.models.manifest import read_manifest

JEV = {"kind": "jev", "model": "jev-1.13.0", "key_env": "KEY"}

# Raises a real SIGINT when a module is first looked for. numpy's own loader would hide it in this way.
INTERRUPTER = """
import signal, sys

class Finder:
    def find_spec(self, name, *_):
        if name == {module!r}:
            try:
                signal.raise_signal(signal.SIGINT)
            except KeyboardInterrupt:
                raise {error}

signal.signal(signal.SIGINT, signal.default_int_handler)
sys.meta_path.insert(0, Finder())
"""


@pytest.mark.parametrize(
    ("entry", "top", "message"),
    [
        ({"max_calls": "2"}, {}, "`max_calls` must be a whole number of at least 1 and at most 8, not text."),
        ({"threshold": 80}, {}, "`threshold` must be a number of at least 0 and at most 1."),
        ({"treshold": 0.9}, {}, "There is an unknown field `treshold`. Did you mean `threshold`?"),
        ({"egress_scopes": "public"}, {}, "`egress_scopes` must be a list, not text."),
        (
            {"egress_scopes": ["a", 1]},
            {},
            "`egress_scopes[1]` must be text of 1 to 200 characters, on one line, not a number.",
        ),
        ({"key_env": "sk-secret"}, {}, "`key_env` must be text that names the variable with the key."),
        (
            {},
            {"providers": {"a": {"kind": "jev", "key_env": "K"}}},
            "`model` is missing. Set it to text of 1 to 200 characters, on one line.",
        ),
        ({}, {"providers": {"mine": 3}}, "`providers.mine` must be an object, not a number."),
        ({}, {"network_backends": "yes"}, "`network_backends` must be true or false, not text."),
        ({}, {"policy": {"fail_at": [1]}}, "`policy.fail_at` must be a number, not a list."),
        ({}, {"schema": "sk-secret"}, '`schema` must be "synapse.decision-providers/1".'),
    ],
)
def test_a_wrong_field_is_named_with_what_belongs_there_and_its_value_is_not(entry, top, message):
    document = {"schema": "synapse.decision-providers/1", "providers": {"a": JEV | entry}} | top
    with pytest.raises(ConfigError) as refusal:
        parse_config(document, "The file")
    assert str(refusal.value).partition(": ")[2] == message


@pytest.mark.parametrize(
    ("module", "error"),
    [("click", "KeyboardInterrupt"), ("msgspec", "KeyboardInterrupt"), ("msgspec", "ImportError")],
)
def test_ctrl_c_during_an_import_ends_quietly(cli, tmp_path, module, error):
    (tmp_path / "sitecustomize.py").write_text(INTERRUPTER.format(module=module, error=error))
    environment = os.environ | {"PYTHONPATH": str(tmp_path)}
    assert not cli("models", "list", env=environment, status=128 + signal.SIGINT).stderr.strip()


def test_a_missing_extra_names_a_command_that_needs_no_clone():
    with pytest.raises(ConfigError) as refusal:
        require_extra("eval", "`calibrate`", "a_module_that_is_not_installed")
    assert sys.executable in str(refusal.value)
    assert str(refusal.value).endswith(" -m pip install 'synapse-decisions[eval]'")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["clasify"], "Did you mean 'classify'?"),
        (["classify", "--claim", "It", "rained", "--source", "It rained."], "A text goes in quotes"),
    ],
)
def test_a_slip_in_typing_is_met_with_its_fix(cli, arguments, message):
    assert message in cli(*arguments, status=2).stderr


@pytest.mark.parametrize("name", main.COMMANDS)
def test_help_explains_every_option_and_cuts_no_summary_short(name):
    context = click.Context(main.cli)
    command = main.cli.get_command(context, name)
    for each in (command, *getattr(command, "commands", {}).values()):
        assert [p.name for p in each.params if isinstance(p, click.Option) and not p.help] == []
    assert "..." not in command.get_help(context).partition("Commands:")[2]


def test_another_users_model_is_not_called_missing(tmp_path):
    (folder := tmp_path / "model").mkdir(mode=0)
    user = os.geteuid()
    os.seteuid(user or 65534)  # root may read anything.
    try:
        with pytest.raises(IntegrityError, match="This user may not read"):
            read_manifest(folder)
    finally:
        os.seteuid(user)
        folder.chmod(0o700)
