"""Seeded damage to valid samples: to their structure, to their bytes, and by long repetition."""

import copy
import json
import re

LONG = 90_000
"""Characters. At this size quadratic work takes many seconds, and linear work a few milliseconds."""
ODD_VALUES = [
    *(None, True, False, 0, -1, 1, 2, 0.5, -0.0, 1e308, 5e-324, 2**63, 10**99, -(10**400), 10**4000),
    *(
        "",
        " ",
        "\0",
        "a\0b",
        "\ud800",
        "\udfff x",
        "\x1b[2J",
        "\u202e",
        "..",
        "/",
        "²",
        "٣",
        "{}",
        "%s",
        "`a`",
    ),
    *("9" * 5000, "x" * 5000, "true", "0", "noul", "choice", "score", "relation", "refusal"),
    *([], {}, [[]], [None], {"": None}, {"type": "noul"}, ["a", "a"], ["a", "b"], float("nan"), float("inf")),
]
ODD_BYTES = [
    *(
        b"\0",
        b"\xff",
        b"\xed\xa0\x80",
        b"\xef\xbb\xbf",
        b"\\ud800",
        b"\\u0000",
        b"1e999",
        b"NaN",
        b"9" * 5000,
    ),
    *(
        b'"',
        b",",
        b":",
        b"{",
        b"}",
        b"[",
        b"]",
        b"\n",
        b"\t",
        b"\r",
        b"\xc2\x85",
        b"\xe2\x80\xa8",
        b" #x",
        b"? ",
    ),
    *(
        b"&a ",
        b"*a",
        b"<<: ",
        b"!!binary ",
        b"!%ff ",
        b"!<%ed%a0%80> ",
        b"\n---\n",
        b"%YAML 1.1\n",
        b"|\n",
        b"- ",
    ),
    *(b"[" * 100, b"[" * 5000, b'{"a":' * 900, b'"\\U00110000"', b'"\\x00"'),
]
PIECES = [
    *" \n\t\r.,:;?!-–_*#`'\"()[]{}<>|/\\$=~&0aAé中\u0301\u200b",
    *(
        "a ",
        "A ",
        "A. ",
        "1. ",
        "1.",
        "1,",
        ". ",
        "? ",
        ", ",
        "- a\n",
        "a:\n",
        "# a\n",
        "| a |\n",
        "[1]",
        "<!--",
    ),
    *(
        "not ",
        "really ",
        "please ",
        "yes ",
        "it ",
        "if ",
        "is ",
        "the ",
        "The A ",
        "from 1 ",
        " (",
        "não ",
        "<s>",
    ),
    *("`a` ", "`a", "a_", "aB", "~~a", "true if ", "Is it late? ", "It rose. ", "twenty ", "claims ", "**"),
]


def nested(depth):
    value = "leaf"
    for _ in range(depth):
        value = [value]
    return value


def places(value):
    """Every container in a JSON value, with each of its keys."""
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from places(value[key])


def mutated(rng, sample, *extra):
    """A copy with up to three changes. `extra` joins the values that may be put in."""
    root = [copy.deepcopy(sample)]
    for _ in range(rng.choice((1, 1, 1, 2, 3))):
        found = list(places(root))
        holder, key = rng.choice(found)
        odd = copy.deepcopy(rng.choice(rng.choice((ODD_VALUES, ODD_VALUES, extra or ODD_VALUES))))
        match rng.randrange(12):
            case 0 if holder is not root:
                del holder[key]
            case 1 if isinstance(holder, dict) and isinstance(odd, str):
                holder[odd] = holder.pop(key) if rng.random() < 0.5 else 1
            case 2 if isinstance(holder, list):
                holder.append(copy.deepcopy(holder[key]))
            case 3:
                other, name = rng.choice(found)
                if "canary" not in (
                    other[name] if isinstance(other[name], str) else ""
                ):  # Moved to where a name belongs, it may be quoted.
                    holder[key] = copy.deepcopy(other[name])
            case 4 | 5 | 6 if isinstance(text := holder[key], str):
                at = rng.randint(0, len(text))
                piece = odd if isinstance(odd, str) else rng.choice([*PIECES, "%00", "%3F", "@"])
                holder[key] = text[:at] + piece + text[at + rng.randrange(3) :]
            case 7 if rng.random() < 0.3:
                holder[key] = nested(rng.choice((60, 70)))
            case _:
                holder[key] = odd
    return root[0]


def damaged(rng, data):
    at = rng.randint(0, len(data))
    match rng.randrange(6):
        case 0:
            return data[:at]
        case 1:
            return data[:at] + rng.randbytes(1) + data[at + 1 :]
        case 2:
            return data[:at] + data[rng.randint(0, at) :]
        case 3:
            at = rng.choice([0, *(match.end() for match in re.finditer(rb": |\n", data))])
    return data[:at] + rng.choice(ODD_BYTES) + data[at + rng.choice((0, 0, 1, 5)) :]


def mutated_json(rng, sample, *extra):
    if rng.random() < 0.2:
        return damaged(rng, json.dumps(sample).encode())
    return json.dumps(mutated(rng, sample, *extra)).encode()


def repetitive(rng, *frames):
    """One or two pieces over and over, in the gap `@` of a frame."""
    piece = "".join(rng.choices(PIECES, k=rng.choice((1, 1, 2))))
    size = rng.choice((1900, 8000, LONG, LONG))
    return rng.choice(("@", "@x", "x@x", "Is it @?", *frames)).replace(
        "@", piece * (size // len(piece.encode()))
    )
