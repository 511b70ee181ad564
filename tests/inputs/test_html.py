"""What is read of an HTML page."""

import pytest

from synapse_decisions import InputError
from synapse_decisions.core.sources import Source
from synapse_decisions.inputs.documents.markup import read_html


def test_only_the_visible_text_of_a_page_is_read():
    found = read_html(
        "<style>p{}</style><h2>Fees</h2>\n<p>Tea &amp; <b>cof</b>fee\nare free."
        "<!-- no --><span hidden>No.</span>"
        "<script>x='<p>'</script>\n<table><tr><th>A<th>B\n<tr><td>1<td><p>2</table>"
    )
    text, lines = found.text, found.lines
    assert text == "## Fees\n\nTea & coffee are free.\n\n| A | B |\n|---|---|\n| 1 | 2 |"
    assert Source("page", text, lines=lines).quote(text.index("| 1"), len(text), "closest").line == 5


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("<s>9</s> <strike>8</strike> <b style='text-decoration: line-through'>7</b> 12", "12"),
        ("10<sup>3</sup> m of H<sub>2</sub>O on the 1<sup>st</sup>", "10^3 m of H2O on the 1st"),
        ("<section><p hidden>No.</section>Yes.", "Yes."),
        ("<p hidden>No.<h2>Fees</h2>", "## Fees"),
        ("<ul><li hidden>No.<ul><li>No.</ul>No.<li>Yes.</ul>", "- Yes."),
        ("<div hidden><div>No.</div></i>No.</div>Yes.", "Yes."),
        (
            "<style>.a{text-decoration:line-through} #b i{display:none}</style><p class=a>No<p id=b>Yes<i>No",
            "Yes",
        ),
        ("<style>p{display:none} p.on{display:block}</style><p>No<p class=on>Yes", "Yes"),
        ("<style>p{opacity:0!important}</style><p style='opacity:1'>No</p>Yes", "Yes"),
        ("<style>@media print{p{display:none}} @media screen{b{display:none}}</style><p>Yes<b>No", "Yes"),
        ("<style>p::after{display:none} p:odd(){display:none}</style><p>Yes", "Yes"),
        ("<div style='font-size:0'>No<p style='font-size:9pt'>Yes</p>No</div>", "Yes"),
        ("<input type=checkbox checked>Paid<br><input type=checkbox>Signed", "[x] Paid\n[ ] Signed"),
        ("<style>h2 ~ p{display:none}</style><p>Yes<h2></h2>" + "<p>No" * 2000, "Yes"),
        ("<style>a div div div div div div i{display:none}</style>" + "<div>" * 1500 + "<i>Yes", "Yes"),
        ("<style>b{display:block}</style><b>10</b><b>20</b>", "10 20"),
        (
            "<table><tr><th>Plan<th>Old<th>Now<tr><td>Solo<td style='opacity:0'>9<td>5</table>",
            "| Plan | Old | Now |\n|---|---|---|\n| Solo |  | 5 |",
        ),
        ("<p>One</body></html><p>Two", "One\n\nTwo"),
        ("<table><tr><td>Name<td>Bo<tr><td>Age<td>30</table>", "- Name: Bo\n- Age: 30"),
        (
            "<table><tr><th rowspan=2>Plan<th colspan=2>Price<tr><th>Month<th>Year"
            "<tr><td>Solo<td><td><img alt=Yes></table>",
            "| Plan | Price Month | Price Year |\n|---|---|---|\n| Solo |  | Yes |",
        ),
        ("Yes<![unknown[ no ]]>.", "Yes."),
    ],
    ids=lambda text: text[:40],
)
def test_a_page_reads_as_a_browser_shows_it(html, text):
    assert read_html(html).text == text


@pytest.mark.parametrize(
    ("html", "cause"),
    [
        ("<div>x" * 100_000, "nested"),
        ("<b " + " ".join(f"a{n}" for n in range(100_000)), "attributes"),
        ("<table><tr>" + "<td colspan=99999>x" * 9, "columns"),
    ],
    ids=["depth", "attributes", "columns"],
)
def test_a_page_past_a_limit_is_refused_and_not_cut(html, cause):
    with pytest.raises(InputError, match=cause):
        read_html(html)
