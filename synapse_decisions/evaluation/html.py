"""A report as one HTML page that loads nothing and runs nothing."""

from jinja2 import Environment, PackageLoader, StrictUndefined
from msgspec import structs

from synapse_decisions.evaluation import tables
from synapse_decisions.evaluation.metrics import Figure
from synapse_decisions.evaluation.report import Report


def render_html(report: Report) -> str:
    environment = Environment(
        loader=PackageLoader("synapse_decisions.evaluation"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.tests["figure"] = lambda value: isinstance(value, Figure)
    template = environment.get_template("report.html")
    return template.render(report=report, data=report.data, tables=tables, fields=structs.asdict)
