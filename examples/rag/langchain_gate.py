"""A LangChain chain whose last step replaces an answer that the retrieved documents do not support."""

from langchain_core.documents import Document
from langchain_core.language_models import FakeListChatModel
from langchain_core.output_parsers import StrOutputParser
from langchain_core.prompts import ChatPromptTemplate
from langchain_core.runnables import RunnableLambda, RunnableParallel, RunnablePassthrough

from synapse_decisions import DecisionPort

FALLBACK = "I could not find that in the documents."

# Your own retriever and chat model go here. This model answers rightly once, and then wrongly.
documents = [Document("Refunds are paid within five days."), Document("The shop is closed on Sundays.")]
retriever = RunnableLambda(lambda question: documents)
model = FakeListChatModel(responses=["The shop is closed on Sundays.", "The shop is open on Sundays."])

prompt = ChatPromptTemplate.from_template("Answer from this text alone.\n\n{context}\n\n{question}")
context = RunnablePassthrough.assign(context=lambda step: "\n\n".join(d.page_content for d in step["docs"]))

# The model stays loaded while the port is open, so open it once.
with DecisionPort.open() as port:

    def gate(step: dict) -> str:
        if not step["docs"]:
            return FALLBACK
        decision = port.verify(step["answer"], step["docs"], question=step["question"])
        return step["answer"] if decision.answers["relation"].value == "supports" else FALLBACK

    chain = (
        RunnableParallel(docs=retriever, question=RunnablePassthrough())
        | RunnablePassthrough.assign(answer=context | prompt | model | StrOutputParser())
        | gate
    )
    for _ in range(2):
        print(chain.invoke("Is the shop open on Sundays?"))
