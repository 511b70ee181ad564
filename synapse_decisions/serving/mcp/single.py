"""`classify`, `verify` and `decision`: one judgement, of which nothing is stored."""

from pathlib import Path

from msgspec import structs

from synapse_decisions.core.errors import InputError
from synapse_decisions.core.evidence import Omission
from synapse_decisions.core.request import Request
from synapse_decisions.core.sources import Sources
from synapse_decisions.core.values import Content, parse_json
from synapse_decisions.inputs.documents.formats import whole_text
from synapse_decisions.judging.verdicts import Judge, policy_warnings
from synapse_decisions.serving.mcp import arguments
from synapse_decisions.serving.mcp.brevity import brief_decision
from synapse_decisions.serving.mcp.call import ToolCall
from synapse_decisions.serving.mcp.replies import Answered, Judged
from synapse_decisions.serving.mcp.wording import TERMS


def classify(call: ToolCall, given: arguments.ClassifyArguments) -> Answered:
    _one_of(source=given.source, source_file=given.source_file)
    source = (
        given.source
        if given.source_file is None
        else whole_text(call.roots.readable(given.source_file), given.encoding)
    )
    request = Request.classify(
        source or "", given.claim, scope=call.exposed.scope, threshold=given.threshold, long=given.long
    )
    decided = call.decide(call.alias(given.provider), request)
    return brief_decision(decided, with_text=given.source_file is None)


def decision(call: ToolCall, given: arguments.DecisionArguments) -> Judged:
    _one_of(state=given.state, state_file=given.state_file)
    questions = arguments.questions_of(given.questions)
    state: Content = "" if given.state is None else given.state
    if given.state_file is not None:
        path = call.roots.readable(given.state_file)
        text = whole_text(path, given.encoding)
        state = parse_json(text, str(path)) if path.suffix.lower() == ".json" else text
    if given.project is not None and isinstance(state, str):
        raise InputError("`project` picks fields of a JSON object or a .json file. For text, leave it out.")
    request = Request(state, questions, call.exposed.scope, fields=given.project, long=given.long)
    alias, owners = call.alias(given.provider), call.exposed.config.policy
    judge = Judge.of(questions, given.policy, owners)
    brief = brief_decision(call.decide(alias, request), with_text=given.state_file is None)
    warnings = (*map(TERMS.word, policy_warnings(questions, given.policy, owners)), *brief.warnings)
    return Judged(**judge.flat(structs.replace(brief, warnings=warnings)))


def verify(call: ToolCall, given: arguments.VerifyArguments) -> Answered:
    _one_of(paths=given.paths, sources=given.sources)
    alias = call.alias(given.provider)
    if given.sources is not None and (given.include or given.exclude):
        raise InputError("`include` and `exclude` filter `paths`. With `sources`, leave them out.")
    sources = _files(call, given) if given.sources is None else given.sources
    request = Request.verify(given.claim, sources, question=given.question, threshold=given.threshold)
    return brief_decision(call.decide(alias, request), with_text=True)


def _one_of(**ways: object) -> None:
    if sum(way is not None for way in ways.values()) != 1:
        raise InputError(f"Give exactly one of {' and '.join(f'`{name}`' for name in ways)}.")


def _files(call: ToolCall, given: arguments.VerifyArguments) -> Sources:
    """List the files before reading any, because the named folders may hold the server's own data."""
    from synapse_decisions.inputs.documents.api import read_files
    from synapse_decisions.inputs.documents.folders import FileListing

    paths = [call.roots.readable(path, or_folder=True) for path in given.paths or ()]
    listing = FileListing(paths, given.include or (), given.exclude or (), ())

    def nameable(omissions: list[Omission]) -> list[Omission]:
        return [one for one in omissions if Path(one.source) in paths or allowed(Path(one.source).parent)]

    allowed = call.roots.checker()
    unread, skipped = nameable(listing.unread), nameable(listing.skipped)
    files = list(filter(allowed, listing.files))
    if withheld := len(listing.files) - len(files):
        skipped.insert(
            0, Omission(f"{withheld:,} file(s)", "They are the server's own configuration or data.")
        )
    if not files:
        reasons = "".join(f" {one.source}: {one.detail}" for one in (*unread, *skipped)[:3])
        raise InputError(f"No file there may be read.{reasons or ' Check `paths`, `include` and `exclude`.'}")
    # No index goes to disk. The port keeps them in memory for as long as the server runs.
    sources = read_files(files, cache=False, encoding=given.encoding, terms=TERMS, on_progress=call.follow)
    sources.unread += tuple(unread)
    sources.skipped += tuple(skipped)
    return sources
