"""Write the list of English words that are not names, from the default model's vocabulary.

python scripts/ordinary_words.py PATH/TO/tokenizer.json
"""

import json
import math
import sys
import textwrap
from pathlib import Path

from synapse_decisions.judging.names import ORDINARY_WORDS, name_key

CREDIT = "# From the vocabulary of microsoft/deberta-v3-base (MIT), by scripts/ordinary_words.py.\n"
MARGIN = 2.0
"""How much likelier, in nats, a word may be with a capital. "Moreover" is just under it, "Google" over."""


def main() -> None:
    vocabulary = json.loads(Path(sys.argv[1]).read_bytes())["model"]["vocab"]
    scores = {piece[1:]: score for piece, score in vocabulary if piece.startswith("▁")}
    words = {
        name_key(word)
        for word, score in scores.items()
        if word.isascii() and word.isalpha() and word.islower()
        if score > scores.get(word.title(), -math.inf) - MARGIN
    }
    ORDINARY_WORDS.write_text(CREDIT + textwrap.fill(" ".join(sorted(words)), 2000) + "\n", encoding="ascii")


if __name__ == "__main__":
    main()
