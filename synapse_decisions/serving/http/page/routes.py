"""The page's routes. Those under /page/ serve the page alone, so the OpenAPI document leaves them out."""

from synapse_decisions.serving.http.access import Right
from synapse_decisions.serving.http.page import files, patterns, reviews, runs
from synapse_decisions.serving.http.routes import HttpRoute

ROUTES = [
    HttpRoute("GET", "/", files.asset, Right.NONE),
    HttpRoute("GET", "/docs", files.asset, Right.NONE),
    HttpRoute("GET", "/static/{name:path}", files.asset, Right.NONE),
    HttpRoute("POST", "/page/patterns", patterns.catalogue, Right.DECIDE, patterns.Everything),
    HttpRoute("POST", "/page/patterns/show", patterns.show, Right.DECIDE, patterns.Named),
    HttpRoute("POST", "/page/patterns/run", patterns.run, Right.DECIDE, patterns.PackRun),
    HttpRoute("POST", "/page/runs", runs.latest, Right.OWN, runs.RunQuery),
    HttpRoute("POST", "/page/runs/rows", runs.rows, Right.OWN, runs.Slice),
    HttpRoute("POST", "/page/reviews", reviews.find, Right.OWN, reviews.ReviewQuery),
    HttpRoute("POST", "/page/reviews/resolve", reviews.resolve, Right.OWN, reviews.RulingBody),
]
