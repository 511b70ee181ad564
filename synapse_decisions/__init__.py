"""Typed answers about text from a pinned local model.

Names are imported on first use, so that the command line starts quickly.
"""

from importlib import import_module

TYPE_CHECKING = False  # Importing `typing` would come before the command can handle Ctrl-C.
if TYPE_CHECKING:
    from synapse_decisions.core.answers import Answer as Answer
    from synapse_decisions.core.answers import Decision as Decision
    from synapse_decisions.core.errors import ConfigError as ConfigError
    from synapse_decisions.core.errors import ConsentError as ConsentError
    from synapse_decisions.core.errors import InputError as InputError
    from synapse_decisions.core.errors import IntegrityError as IntegrityError
    from synapse_decisions.core.errors import ModelError as ModelError
    from synapse_decisions.core.errors import StoreError as StoreError
    from synapse_decisions.core.errors import SynapseError as SynapseError
    from synapse_decisions.core.ledger import Ledger as Ledger
    from synapse_decisions.core.policy import Policy as Policy
    from synapse_decisions.core.policy import Rule as Rule
    from synapse_decisions.core.questions import Choice as Choice
    from synapse_decisions.core.questions import Noul as Noul
    from synapse_decisions.core.questions import Score as Score
    from synapse_decisions.core.request import Request as Request
    from synapse_decisions.evaluation.api import evaluate as evaluate
    from synapse_decisions.evaluation.fitting.api import calibrate as calibrate
    from synapse_decisions.evaluation.labelled import load_each_labelled as load_each_labelled
    from synapse_decisions.evaluation.labelled import load_labelled as load_labelled
    from synapse_decisions.inputs.documents.api import read_files as read_files
    from synapse_decisions.inputs.documents.formats import read_document as read_document
    from synapse_decisions.inputs.policy import load_policy as load_policy
    from synapse_decisions.inputs.questions import load_questions as load_questions
    from synapse_decisions.judging.shipped import load_fit as load_fit
    from synapse_decisions.judging.shipped import save_fit as save_fit
    from synapse_decisions.judging.verdicts import Judge as Judge
    from synapse_decisions.patterns.playground import Playground as Playground
    from synapse_decisions.port.api import DecisionPort as DecisionPort
    from synapse_decisions.port.api import verify as verify
    from synapse_decisions.rulesets.api import Rulesets as Rulesets
    from synapse_decisions.rulesets.invocation import Invocation as Invocation
    from synapse_decisions.rulesets.invocation import load_request as load_request
    from synapse_decisions.rulesets.results import RulesetResult as RulesetResult
    from synapse_decisions.runs.api import Runs as Runs
    from synapse_decisions.runs.cluster import RayEngine as RayEngine
    from synapse_decisions.runs.job import Job as Job
    from synapse_decisions.runs.run import Run as Run
    from synapse_decisions.runs.setup import RunOptions as RunOptions
    from synapse_decisions.store.api import Store as Store
    from synapse_decisions.store.reviews import Reviews as Reviews

_EXPORTS = {
    "core.answers": ["Answer", "Decision"],
    "core.errors": [
        "StoreError",
        "ConfigError",
        "ConsentError",
        "InputError",
        "IntegrityError",
        "ModelError",
        "SynapseError",
    ],
    "core.ledger": ["Ledger"],
    "core.questions": ["Choice", "Noul", "Score"],
    "core.request": ["Request"],
    "inputs.documents.api": ["read_files"],
    "inputs.documents.formats": ["read_document"],
    "evaluation.api": ["evaluate"],
    "evaluation.labelled": ["load_each_labelled", "load_labelled"],
    "inputs.questions": ["load_questions"],
    "core.policy": ["Policy", "Rule"],
    "judging.verdicts": ["Judge"],
    "runs.api": ["Runs"],
    "runs.job": ["Job"],
    "runs.setup": ["RunOptions"],
    "runs.run": ["Run"],
    "runs.cluster": ["RayEngine"],
    "store.api": ["Store"],
    "inputs.policy": ["load_policy"],
    "evaluation.fitting.api": ["calibrate"],
    "judging.shipped": ["load_fit", "save_fit"],
    "rulesets.api": ["Rulesets"],
    "rulesets.invocation": ["Invocation", "load_request"],
    "rulesets.results": ["RulesetResult"],
    "store.reviews": ["Reviews"],
    "patterns.playground": ["Playground"],
    "port.api": ["DecisionPort", "verify"],
}
_MODULE_OF = {name: module for module, names in _EXPORTS.items() for name in names}
__all__ = list(_MODULE_OF)

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _MODULE_OF:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_MODULE_OF[name]}"), name)
