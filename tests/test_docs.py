"""Every command and Python example in the README and docs/ is run as a reader would run it, or is in SKIPPED.

The tiny models stand in for the built-in ones, so this checks that an example works, and not what it answers.
"""

import csv
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from contextlib import ExitStack
from itertools import pairwise
from pathlib import Path
from urllib.parse import urlsplit

import click
import pytest
from markdown_it import MarkdownIt
from places import ROOT
from servers import start_server

from synapse_decisions import Runs
from synapse_decisions.cli.main import cli

README = ROOT / "README.md"
PAGES = [README, *sorted(ROOT.glob("docs/*.md"))]
RUNNABLE, DATA = {"sh", "console", "python"}, {"json", "yaml", "toml"}

# Each pattern is searched for in "PAGE: COMMAND".
SKIPPED = {
    "an install": r": make |pip install|-m venv |~/worker-venv|: claude mcp add ",
    "a benchmark": r"python bench/|jevbench eval|serve --cache --timeout",
    "a cluster": r"^cluster\.md: |: ray ",
    "a live call, or its sequel": r"_COLLECT=1 |study/decisions|collect repair |--from-run |patterns\.live ",
    "needs torch and a real model, as in test_probe.py": r"models probe NAME",
}
# Status 1 means that a requested check failed, as it may on random weights.
CHECKS = r"--require |--fail-on |run-all .*--provider "
# What a reader copies from earlier output on the page.
PLACEHOLDERS = {
    "RUN": r"^Run (\w+)",
    "DECISION": r"^Recorded: (\w+)",
    "ITEM": r"^([0-9a-f]{12}) +pending",
}
SERVER = "http://127.0.0.1:8000"


def tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text())


def blocks(page):
    return [(token.info, token.content) for token in tokens(page) if token.type == "fence"]


def steps(page):
    """A page's Python blocks, and the commands of its shell blocks, in order."""
    for language, text in blocks(page):
        lines = re.sub(r"\s*\\\n\s*", " ", text).splitlines()
        if language == "python":
            yield language, text
        elif language == "console":
            yield from (("sh", line[2:]) for line in lines if line.startswith("$ "))
        elif language == "sh":
            yield from (("sh", line) for line in lines if line and not line.startswith("#"))


def why_skipped(page, text):
    return next((why for why, pattern in SKIPPED.items() if re.search(pattern, f"{page.name}: {text}")), None)


def approve(path):
    """Fill in the blanks as the page shows them."""
    [shown] = (json.loads(text) for kind, text in blocks(ROOT / "docs/collect.md") if kind == "json")
    written = json.loads(path.read_text())
    path.write_text(json.dumps(shown | {key: value for key, value in written.items() if value}))


def label(path):
    """Agree with the run, since random weights could be certified on no other labels."""
    with path.open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    with Runs.open() as runs:
        run = runs.get(rows[0]["sample.run"].removeprefix("run-"))
        teams = {row.record_id: row.answers["team"].probabilities for row in run.rows()}
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        for row in rows:
            writer.writerow(row | {"label.team": max(team := teams[row["record_id"]], key=team.get)})


class Reader(ExitStack):
    """Someone at a shell in a fresh clone. With no key there, nothing can reach a hosted model."""

    def __init__(self, user_home):
        super().__init__()
        self.clone, self.seen, self.url = user_home / "clone", "", None
        for name in ("examples", "config-examples", "fixtures/folder", "synapse_decisions/patterns/packs"):
            shutil.copytree(ROOT / name, self.clone / name)
        # PYTHONSAFEPATH, or Python would import the bare folder of packs as the package.
        self.variables = {"PYTHONSAFEPATH": "1", "HOME": str(user_home), "HF_HUB_OFFLINE": "1"}
        self.variables |= {k: v for k, v in os.environ.items() if k.startswith(("SYNAPSE_DECISION_", "LD_"))}
        self.variables["PATH"] = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
        (self.clone / ".git").mkdir()
        (self.clone / ".venv").symlink_to(sys.prefix)
        (user_home / ".curlrc").write_text("fail\n")

    def follow(self, language, text):
        if SERVER in text:
            assert self.url, "No earlier block started the server."
            text = text.replace(SERVER, self.url)
        if language == "python":
            self._run([sys.executable, "-c", text], text)
            return
        for name, pattern in PLACEHOLDERS.items():
            if re.search(rf" {name}\b", text.partition(" #")[0]):
                text = text.replace(f" {name}", " " + re.findall(pattern, self.seen, re.MULTILINE)[-1])
        match shlex.split(text, comments=True):
            case ["$EDITOR", path]:
                (approve if path.endswith("approval.json") else label)(self.clone / path)
            case ["synapse-decisions", "serve", *arguments]:
                self.url = self.enter_context(start_server(*arguments, env=self.variables)).url
            case ["export", setting]:
                name, value = setting.split("=")
                self.variables[name] = self._run(["bash", "-c", f"printf %s {value}"], text)
            case _:
                self._run(["bash", "-e", "-o", "pipefail", "-c", text], text)

    def _run(self, command, text):
        done = subprocess.run(
            command,
            cwd=self.clone,
            env=self.variables,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            timeout=600,
        )
        shown = done.stdout + done.stderr
        self.seen += shown
        assert "Traceback" not in shown, f"{text}\n{shown}"
        assert done.returncode in ((0, 1) if re.search(CHECKS, text) else (0,)), f"{text}\n{shown}"
        return done.stdout


def check_without_running(language, text):
    """A skipped step must still name scripts, commands and options that exist."""
    if language == "python":
        compile(text, "the page", "exec")
        return
    words = shlex.split(text, comments=True)
    assert [w for w in words if w.endswith((".py", ".txt")) and not (ROOT / w).exists()] == []
    if "synapse-decisions" in words and words[0] != "claude":
        command, words = cli, words[words.index("synapse-decisions") + 1 :]
        while isinstance(command, click.Group):
            command = command.get_command(click.Context(command), words.pop(0))
        command.make_parser(click.Context(command)).parse_args([word.strip("[]") for word in words])


@pytest.mark.parametrize("page", [page for page in PAGES if any(steps(page))], ids=lambda page: page.stem)
def test_a_reader_can_follow_the_page(page, tmp_path, configure, tiny_entry):
    configure({"local": tiny_entry, "local-multilingual": tiny_entry})
    with Reader(tmp_path) as reader:
        for language, text in steps(page):
            (check_without_running if why_skipped(page, text) else reader.follow)(language, text)


def test_the_readme_shows_what_the_real_model_prints(real_home, cli):
    block = next(text for language, text in blocks(README) if language == "console")
    command, shown = re.split(r"(?<!\\)\n", block.rpartition("$ synapse-decisions ")[2], maxsplit=1)
    printed = cli(*shlex.split(command.replace("\\\n", ""))).stdout
    figures = r"\d\.\d{3}"
    # Another CPU rounds a little differently, and takes another time.
    assert re.sub(rf"{figures}|█|\d+ ms", "", printed) == re.sub(rf"{figures}|█|\d+ ms", "", shown)
    expected = [pytest.approx(float(figure), abs=0.015) for figure in re.findall(figures, shown)]
    assert [float(figure) for figure in re.findall(figures, printed)] == expected
    assert shlex.split(command.replace("\\\n", ""))[-1] in (ROOT / "Makefile").read_text()


def test_no_block_escapes_under_another_language():
    assert {language for page in PAGES for language, _ in blocks(page)} <= RUNNABLE | DATA


def test_every_reason_to_skip_is_in_use():
    assert {why_skipped(page, text) for page in PAGES for _, text in steps(page)} == {None, *SKIPPED}


def test_a_block_that_names_an_example_file_is_that_file():
    quoted = [text.split("\n", 1) for p in PAGES for _, text in blocks(p) if text.startswith("# examples/")]
    assert quoted
    for heading, text in quoted:
        assert text == (ROOT / heading[2:]).read_text()


def links(page):
    for token in (child for parent in tokens(page) for child in parent.children or ()):
        url = urlsplit(token.attrs.get("href") or token.attrs.get("src") or "none:")
        if not url.scheme:
            yield (page.parent / url.path).resolve() if url.path else page, url.fragment


def anchors(page):
    """As GitHub spells them."""
    titles = (after.content for token, after in pairwise(tokens(page)) if token.type == "heading_open")
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def test_every_relative_link_and_anchor_resolves():
    others = [*ROOT.glob("examples/*.md"), *ROOT.glob("fixtures/*/README.md"), *ROOT.glob("skills/*/*.md")]
    broken = [
        (page.name, str(target), anchor)
        for page in (*PAGES, *others)
        for target, anchor in links(page)
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]
    assert broken == []


def test_every_page_is_in_the_readmes_table():
    table = README.read_text().partition("\n## Pages\n")[2]
    assert set(re.findall(r"\(docs/([\w-]+\.md)\)", table)) == {page.name for page in PAGES[1:]}
