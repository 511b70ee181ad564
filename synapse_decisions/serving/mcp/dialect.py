"""Calls in the shape of the opencode-decision-mode plugin, whose tools have the same names as these."""

import json
from typing import Any

from synapse_decisions.core.errors import InputError

_NAMES = {"reviewAt": "review_at", "failAt": "fail_at", "withConfidence": "with_confidence"}
_LONGEST_EXAMPLE = 1000


def refuse_dialect(tool: str, given: dict[str, Any], known: tuple[str, ...]) -> None:
    """Raise an error that shows the same call as this server takes it, if it has the plugin's shape."""
    changes, right = dict[str, str](), dict(given)
    if "file" in known and isinstance(source := right.get("source"), dict):
        del right["source"]
        right = {"file": source.get("path", "rows.csv")} | right
        changes["source.path"] = "file"
        if "sample" in source:
            right["sample"], changes["source.sample"] = source["sample"], "sample"
    if "output" in known and isinstance(output := right.get("output"), dict):
        right["output"], changes["output.path"] = output.get("path", "judged.csv"), "output"
    for name in right.keys() & {"policy", "questions"} & set(known):
        right[name] = _renamed(right[name], changes, depth=3)
    if not changes:
        return
    advice = "; ".join(f"`{new}`, not `{old}`" for old, new in changes.items())
    if unknown := [name[:40] for name in right if name not in known]:
        advice += f"; and no {', '.join(f'`{name}`' for name in unknown[:5])}"
    # An error never repeats the text that is to be judged.
    shown = {name: "…" if name in ("state", "context") else right[name] for name in right if name in known}
    if len(json.dumps(shown, ensure_ascii=False)) > _LONGEST_EXAMPLE and "questions" in shown:
        shown["questions"] = "…"
    example = json.dumps(shown, ensure_ascii=False)
    kept = ", with your own value for each …" if '"…"' in example else ""
    raise InputError(f"Nothing was asked. {tool} takes {advice}. Call it like this{kept}: {example}")


def _renamed(value: Any, changes: dict[str, str], depth: int) -> Any:
    """A key with an object for its value is a question's id, and keeps its name."""
    if depth and isinstance(value, list):
        return [_renamed(item, changes, depth - 1) for item in value]
    if not depth or not isinstance(value, dict):
        return value
    own = {key: _NAMES[key] for key in value if key in _NAMES and isinstance(value[key], int | float)}
    changes |= own
    return {own.get(key, key): _renamed(item, changes, depth - 1) for key, item in value.items()}
