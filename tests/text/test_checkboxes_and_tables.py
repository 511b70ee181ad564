"""How a model is shown checkboxes and the rows of tables."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from synapse_decisions.text.checkboxes import ticked_only
from synapse_decisions.text.tables import tables_as_text


@pytest.mark.parametrize(
    ("text", "read"),
    [
        ("- [x] Paid\n- [ ] Signed. It is filed\n  and sealed.\n- [X] Sent", "- Paid - Sent"),
        ("Smoker: ☐ Yes ☒ No", "Smoker: No"),
        ("Smoker? Yes ☐ No ☒", "Smoker? No"),
        ("Contract signed ☐\nDeposit paid ☑", "Deposit paid"),
        ("Options: [ ] Insured\nDone.", "Done."),
        ("| Signed | ☐ |\n| Paid | ☐ | ☒ |", "| | | | Paid | ☐ | ☒ |"),
        ("[ ]\n\nSigned\n\n[x]\n\nPaid", "Paid"),
        ("□ Signed\n( ) Filed\n☒ Paid", "Paid"),
        ("❑ A bullet", "❑ A bullet"),
        ("Take a[x] or [x](link).", "Take a[x] or [x](link)."),
    ],
)
def test_an_unticked_box_states_nothing(text, read):
    assert " ".join(ticked_only(text).split()) == read


@given(st.lists(st.sampled_from(["[ ]", "[x]", "☐", "☒", "|", "- ", " ", "\n", "a", ":"])).map("".join))
def test_no_offset_moves(text):
    shown = ticked_only(text)
    assert len(shown) == len(text)
    assert bool(shown.strip()) == bool(text.strip())


def test_a_cell_is_read_with_the_names_of_its_row_and_column():
    table = "| Room | Bath | Lift | Note |\n|---|---|---|---|\n| Attic | ✗ | | In summer only |"
    note = "Room Attic, Note: In summer only."
    assert (
        tables_as_text(table, "It is warm.") == f"Room Attic, Bath: No. Room Attic, Lift: left blank. {note}"
    )
    assert tables_as_text(table, "It has a bath.") == f"Room Attic, Bath: No. {note}"


def test_a_blank_cell_is_not_shown_beside_its_neighbours_figure():
    table = "| Site | May | June |\n|---|---|---|\n| Ely | 40 | |"
    assert tables_as_text(table, "Ely sold 40 in June.") == "Site Ely, June: left blank."
