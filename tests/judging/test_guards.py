"""Guards: conflicting details never pass as support, nor arithmetic as a contradiction."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from synapse_decisions.judging.guards import objection


@pytest.mark.parametrize(
    ("source", "claim"),
    [
        ("The invoice came to $1,250.", "The invoice came to $1,520."),
        ("The invoice came to $1,250.", "The invoice came to €1,250."),
        ("Revenue was 2.5 million.", "Revenue was 2.5 billion."),
        ("It was -5 outside.", "It was 5 outside."),
        ("The term is two years.", "The term is one year."),
        ("Notice is 30 days.", "Notice is thirty weeks."),
        ("She keeps 5 cats and 3 dogs.", "She keeps 3 cats."),
        ("We sold 120 units.", "We sold more than 200 units."),
        ("It opened on 3 March and shut on 9 May.", "It opened on May 3rd."),
        ("It opened on 2024-03-05.", "It opened in April 2024."),
        ("We meet on Tuesday.", "We meet on Thursday."),
        ("The shop opens at 9 am.", "The shop opens at 9 pm."),
        ("A multa é de R$ 1.500,00.", "A multa é de mil e duzentos reais."),
        ("A entrega foi em 12 de março.", "A entrega foi em 12 de maio."),
        ("The plant is in Austria.", "The plant is in Australia."),
        ("Joanna signed the lease.", "Johanna signed the lease."),
        ("The mice lacked IL-6.", "The mice lacked IL-8."),
        ("The plan costs $20 per month.", "The plan costs $20/year."),
        ("The limit is 100 requests a minute.", "The limit is 100 requests hourly."),
        ("Take it once a day.", "Take it twice a day."),
        ("Fixed in version 2.4.1.", "Fixed in version 2.1.4."),
        ("Fixed in v2.10.", "Fixed in v2.1."),
        ("Order 12345678901234567890 shipped.", "Order 12345678901234567891 shipped."),
        ("Write to help@example.com.", "Write to sales@example.com."),
        ("It is due on 03/04/2024.", "It is due on 04/03/2024."),
        ("it is due on 3 june", "it is due on 3 july"),
        ("It was built in March 2020 and sold in June 2021.", "It was built in March 2021."),
        ("Refunds take up to 30 days.", "Refunds take at least 30 days."),
        ("We sold up to 500 units.", "We sold more than 400 units."),
        ("The p value was .05.", "The p value was .01."),
        ("We meet at 09:00.", "We meet at 21:00."),
        ("We meet at noon.", "We meet at midnight."),
        ("Revenue was $4B.", "Revenue was $4."),
        ("Delivery takes 5 business days.", "Delivery takes 5 weeks."),
        ("The population is 8,436,817.", "The population is 8.3 million."),
        ("Open Mon-Fri.", "It is open on Saturday."),
        ("Joanna Lima signed.", "Johanna Lima signed."),
        ("She has 3 cats and 5 dogs.", "She has 5 cats and 3 dogs."),
        ("There are 3 black cats and 5 black dogs.", "There are five black cats and three black dogs."),
        ("Plan A costs $30 and plan B $45.", "Plan A costs $45 and plan B $30."),
        ("Plan A costs $30 and plan B $45.", "Plan A costs $45."),
        (
            "We refunded $60 for the jug plus $8 for shipping.",
            "They got $8 for the jug, and $60 for shipping.",
        ),
        ("The price fell from $80 to $60.", "The price went from $60 to $80."),
        ("It was founded in 1990 and sold in 2005.", "It was founded in 2005."),
        ("Sales were $5M in 2020 and $7M in 2021.", "Sales were $7M in 2020 and $5M in 2021."),
        ("We pack on Monday and ship on Friday.", "We pack on Friday and ship on Monday."),
        ("A taxa é de 5% e a multa é de 10%.", "A taxa é de 10% e a multa é de 5%."),
        ("It needs Python 3.10.", "It needs Python 3.1."),
        ("Node 18.2 is required.", "Node 18.20 is required."),
        ("Please upgrade to 3.10 first.", "You should move to 3.1 first."),
        ("See section 4.10.", "See section 4.1."),
        ("Fixed in version 3.10.", "Fixed in 3.1."),
        ("The link runs at 100 Mb/s.", "The link runs at 100 MB/s."),
        ("Uploads are capped at 20 Mbps.", "Uploads are capped at 20 MBps."),
        ("The dose is 10 mg/kg.", "The dose is 10 mg."),
        ("The battery holds 12 kWh.", "The battery holds 12 kW."),
        ("The laser gives 5 mW.", "The laser gives 5 megawatts."),
        ("The lease runs for 18 months.", "The lease runs for one year."),
        ("It shuts at a quarter to six in the evening.", "It shuts at 18:15."),
    ],
)
def test_a_conflicting_detail_blocks_support(source, claim):
    assert objection("supports", source, claim)


@pytest.mark.parametrize(
    ("source", "claim"),
    [
        ("The invoice came to $1,250.00.", "The bill was 1250 dollars."),
        ("Revenue was $2.5 million.", "Revenue was $2,500,000."),
        ("Twenty-five people came.", "25 people came."),
        ("Growth was 12 per cent.", "Growth was 12%."),
        ("We sold 120 units.", "We sold more than 100 units."),
        ("We sold 98 units.", "We sold about a hundred units."),
        ("It opened on 2024-03-05.", "It opened on March 5th, 2024."),
        ("The shop shuts at 18:00.", "The shop shuts at 6 p.m."),
        ("The library closes at six, and is shut on Sundays.", "It is shut on Sunday."),
        ("A multa é de R$ 1.500,00.", "A multa é de mil e quinhentos reais."),
        ("Um homem corre no parque.", "Uma pessoa corre."),
        ("The World Health Organization met in São Paulo.", "The WHO met in Sao Paulo."),
        ("Rita Okoro signed Acme's lease.", "Okoro signed a lease of Acme."),
        ("You may return goods.", "Customers can send goods back."),
        ("Jane Doe founded Acme in Austin.", "Yes, Jane Doe founded Acme [2]."),
        ("Jane Doe founded Acme in Austin.", "3. Founder Jane Doe started Acme (Source 4)."),
        ("The U.S. signed it in Paris.", "The United States signed it."),
        ("Revenue was $4.2B in Q3 of FY2023.", "It was $4.2 billion in the third quarter of 2023."),
        ("It is due on 03/15/2024.", "It is due on 15 March 2024."),
        ("created: 2024-03-15T10:30:00Z", "It was created on March 15, 2024 at 10:30."),
        ("Open Mon-Fri.", "It is open on Wednesday."),
        ("Fixed in v2.4.1.", "Fixed in version 2.4.1."),
        ("It costs $5 a month.", "It costs $5 monthly."),
        ("Files must not exceed 5 MB.", "Files can be up to 5 MB."),
        ("Stays are no less than 3 nights.", "Stays are at least 3 nights."),
        ("The population is 8,336,817.", "The population is 8.3 million."),
        ("He was born in 1956.", "He was born in the 1950s."),
        ("It enrolled 1,204 patients at 12 sites.", "It had over 1,000 participants."),
        ("The Pro plan for teams includes SSO.", "The Pro tier includes SSO."),
        ("File a claim for items that arrive damaged.", "Damaged items are eligible."),
        ("Backups are scheduled every night.", "Backups run nightly."),
        ("She has 3 cats and 5 dogs.", "She has five dogs and three cats."),
        ("Plan A costs $30 and plan B $45.", "Plan B costs $45 and plan A $30."),
        ("The price fell from $80 to $60.", "The price fell to $60 from $80."),
        ("We refunded $60 for the jug plus $8 for shipping.", "We refunded $8 in postage."),
        ("It costs $30, or $45 with delivery.", "It costs $45 when shipped."),
        ("Priya paid by card.", "Payment was by card."),
        ("Priya found the fault.", "Moreover, the fault was found."),
        ("Maria approved the budget in Lisbon.", "Maria signed off on the budget."),
        ("The mean rating was 4.50.", "The mean rating was 4.5."),
        ("The update costs $3.10.", "The update costs $3.1."),
        ("It needs Python 3.10.2.", "It needs Python 3.10."),
        ("It needs Python 3.10.", "It needs version 3.10."),
        ("The lease runs for 12 months.", "The lease runs for one year."),
        ("Gift cards are final. All tents carry a two-year warranty.", "Tents carry a 2-year warranty."),
        ("The firm is based in Germany.", "The firm is German."),
        ("The line runs at 80 Mb/s.", "The line runs at 80 megabits per second."),
        ("The battery stores 12 kWh.", "The battery holds 12 kilowatt-hours."),
        ("Bake at 220°C.", "Bake at 220 degrees Celsius."),
        ("It shuts at a quarter to six in the evening.", "It shuts at 17:45."),
        ("The fee is $1,2\u200b50.", "The fee is $1,250."),
        ("She works 20 hours a week.", "She works twenty hours weekly."),
        ("It began at 2024-07-15T14:05Z.", "It began at 2:05 pm on 15 July 2024."),
        ("A bag costs £0.35.", "A bag costs 35p."),
        ("It held 3 x 10^6 cells.", "It held three million cells."),
        ("It has half a million users.", "It has 500,000 users."),
        ("Three quarters of them voted.", "75% of them voted."),
        ("The debt is 1.2 trillion crowns.", "The debt is 1,200 billion crowns."),
        ("Tighten it to 35 Nm.", "Tighten it to 35 newton-metres."),
        ("Of 240 patients, 109 received placebo.", "The placebo group had 109 patients."),
    ],
)
def test_the_same_detail_in_other_words_passes(source, claim):
    assert objection("supports", source, claim) is None


@pytest.mark.parametrize(
    ("source", "claim"),
    [
        ("We hired 14 nurses and 9 doctors.", "We hired 23 people."),
        ("The price fell from $80 to $60.", "The price fell by 25%."),
        ("The trip takes 120 minutes.", "The trip takes two hours."),
        ("The parcel weighs 2 kg.", "The parcel weighs 4.4 pounds."),
        ("It shipped on 25 March and took two weeks.", "It arrived on 8 April."),
        ("He was born in 1950 and died in 2001.", "He lived for about 50 years."),
        ("Plan A costs $30 and plan B $45.", "Plan A is cheaper than plan B."),
        ("Sales went from 40 to 80.", "Sales doubled."),
        ("The deal was worth $1.5 billion.", "The deal was worth $1,500 million."),
        ("One class meets for 15 minutes a day, 4 days a week.", "It meets for an hour a week."),
        ("Of 400 staff, 360 replied.", "Most employees replied."),
        ("We sold 120 units.", "We sold more than 100 units."),
        ("Plan A costs $30 and plan B $45.", "Plan A is the cheapest."),
        ("It shipped on 3 March.", "It shipped before April."),
        ("40% passed.", "60% failed."),
    ],
)
def test_arithmetic_blocks_a_contradiction(source, claim):
    assert objection("contradicts", source, claim)


@pytest.mark.parametrize(
    ("source", "claim"),
    [
        ("The fee is $40.", "The fee is $55."),
        ("The fee is $40.", "The fee is $60."),
        ("It shut in 2020 for 3 reasons.", "It remains open."),
        ("We meet on Tuesday.", "We meet on Thursday."),
        ("We sold 120 units.", "We sold fewer than 100 units."),
        ("All 12 tests passed.", "None of the 12 tests passed."),
        ("Return it within 30 days. Refunds take five days, for 2 items.", "Return it within 90 days."),
        ("Tents have a 2 year warranty. Refunds take 5 days. There is no fee.", "A 10% fee applies."),
        ("Most items go back within 30 days.", "Most items go back within 90 days."),
        ("The dose is 5 mg.", "The dose is 5 g."),
        ("Cover costs £18 per month.", "Cover costs £18 per year."),
    ],
)
def test_a_plain_conflict_is_still_a_contradiction(source, claim):
    assert objection("contradicts", source, claim) is None


@given(st.integers(2, 10**9), st.integers(2, 10**9), st.sampled_from(["{}", "{:,}", "${:,}.00"]))
def test_support_survives_exactly_when_the_number_does(stated, claimed, style):
    source, claim = (f"The fund holds {style.format(number)} today." for number in (stated, claimed))
    assert (objection("supports", source, claim) is None) == (stated == claimed)


@given(
    st.lists(st.integers(2, 999), min_size=3, max_size=3, unique=True), st.permutations(range(3)), st.data()
)
def test_support_survives_exactly_when_each_figure_keeps_its_place(amounts, order, data):
    def bill(figures, places):
        return ", ".join(f"the {('rent', 'deposit', 'fee')[n]} is ${figures[n]}" for n in places)

    claimed = data.draw(st.permutations(amounts))
    assert (objection("supports", bill(amounts, range(3)), bill(claimed, order)) is None) == (
        claimed == amounts
    )


@pytest.mark.parametrize("text", ["\ud800 5", f"month_{'9' * 5000}_", "99/99/2024 v1.2.3 a@b.c"], ids=len)
def test_odd_text_does_not_raise(text):
    assert objection("supports", text, text) is None


@given(st.text("0123456789.,:-$%hk aMay é٣²\n", max_size=60) | st.text(max_size=60), st.text(max_size=30))
def test_a_text_never_conflicts_with_itself_and_nothing_raises(text, other):
    assert objection("supports", text, text) is None
    for key in ("supports", "contradicts"):
        assert objection(key, text, other) != ""


def test_a_claim_with_no_figure_of_its_own_may_still_take_arithmetic():
    source, claim = "Ana paid 40 euros, and Ben paid 55 euros.", "Ana paid more than Ben."
    assert "arithmetic" in objection("contradicts", source, claim)
