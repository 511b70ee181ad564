"""A LlamaIndex query whose answer is replaced when its source nodes do not support it."""

from llama_index.core import MockEmbedding, VectorStoreIndex
from llama_index.core.base.base_query_engine import BaseQueryEngine
from llama_index.core.llms import CompletionResponse, MockLLM
from llama_index.core.schema import TextNode

from synapse_decisions import DecisionPort

FALLBACK = "I could not find that in the documents."


def ask(engine: BaseQueryEngine, port: DecisionPort, question: str) -> str:
    response = engine.query(question)
    if not response.source_nodes:
        return FALLBACK
    decision = port.verify(str(response), response.source_nodes, question=question)
    return str(response) if decision.answers["relation"].value == "supports" else FALLBACK


# Your own model and index go here. This model answers rightly once, and then wrongly.
class ScriptedLLM(MockLLM):
    def complete(self, prompt: str, formatted: bool = False, **options) -> CompletionResponse:
        return CompletionResponse(text=next(replies))


replies = iter(["The shop is closed on Sundays.", "The shop is open on Sundays."])
nodes = [TextNode(text="Refunds are paid within five days."), TextNode(text="The shop is closed on Sundays.")]
engine = VectorStoreIndex(nodes, embed_model=MockEmbedding(embed_dim=8)).as_query_engine(llm=ScriptedLLM())

# The model stays loaded while the port is open, so open it once.
with DecisionPort.open() as port:
    for _ in range(2):
        print(ask(engine, port, "Is the shop open on Sundays?"))
