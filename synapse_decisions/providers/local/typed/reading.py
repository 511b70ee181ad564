"""One typed question about one state: words, then scores, then a distribution."""

from msgspec import structs

from synapse_decisions.core.answers import Reading
from synapse_decisions.core.values import Content
from synapse_decisions.providers.local.models import ModelRunner
from synapse_decisions.providers.local.typed.fusion import fuse
from synapse_decisions.providers.local.typed.scoring import score
from synapse_decisions.providers.local.typed.wording import Typed, prepare
from synapse_decisions.text.state import Renderer


async def read_typed(
    models: ModelRunner, state: Content, question: Typed, renderer: Renderer | None = None
) -> Reading:
    prepared = prepare(state, question, renderer)
    scores = await score(models, prepared.premise, prepared.tested)
    return structs.replace(fuse(prepared.tested, scores), notes=prepared.notes)
