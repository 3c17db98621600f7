"""The read-only brief and the report, as their readers meet them."""

import re
from dataclasses import replace
from urllib.parse import parse_qs, urlsplit

import pytest
from browser.steps import enter, go, open_run, pick, press, run_id, tab, upload
from catchment_tools import catchment
from playwright.sync_api import expect

import raingate
from raingate.risk.wording import money, option_sentence
from raingate_dashboard.report import report

PHONE = {"viewport": {"width": 375, "height": 740}, "is_mobile": True, "has_touch": True}
TABLET = {"viewport": {"width": 820, "height": 1180}, "has_touch": True}
JARGON = ("R-hat", "MCMC", "sampler", "posterior", "likelihood", "CRPS", "NLPD", "chains")
OWNERS = {"window": 1, "statistic": "mean", "threshold": 6, "damage": [(6, 500), (20, 90000)]}
_EVERYWHERE = """(measure) => {
  const all = (root) => [...root.querySelectorAll("*")].flatMap((e) => [e, ...(e.shadowRoot ? all(e.shadowRoot) : [])])
  const shown = all(document).filter((e) => e.matches("p, h1, h2, th, td, .tile, label, button, input, .bk-Figure"))
  const right = (e) => e.closest(".scroll") ? 0 : e.getBoundingClientRect().right
  return measure ? Math.max(...shown.map(right)) : shown.map((e) => e.innerText).join(" ")
}"""


@pytest.fixture(scope="module")
def run():
    return raingate.fit(catchment(years=6), experts="gr4j", autocorrelation="none")


def expect_loss(page, run, **options):
    sentence = f"Expect to lose {money(raingate.loss(run, **options).expected_annual, '$')} a year"
    expect(page.get_by_text(sentence)).to_be_visible()
    expect(page.get_by_text("100,000 series simulated")).to_be_visible()
    return sentence


def downloaded(page, label):
    with page.expect_download() as download:
        press(page, label)
    return download.value.path().read_text("utf-8")


def test_a_link_carries_the_owner_s_figures_and_can_do_no_harm(page, server, visit, run, tmp_path):
    open_run(page, run, tmp_path / "Mill Lane.nc")
    own_id = run_id(server, "Mill Lane")
    go(page, "Risk")
    expect(page.get_by_text("100,000 series simulated")).to_be_visible()
    press(page, "Damage table")
    expect(page.get_by_label("Level (mm/day), loss", exact=True)).not_to_be_empty()  # it starts from the curve on show
    enter(page, "Level (mm/day), loss", "6, 500\n20, 90000")
    sentence = expect_loss(page, run, **OWNERS)
    press(page, "Share these results")
    address = page.get_by_label("Read-only link").input_value()
    assert sentence in downloaded(page, "Download the report")
    files = {path: path.read_bytes() for path in (server.home / "runs" / own_id).iterdir()}

    reader, received = visit("about:blank", **PHONE), []
    reader.on("websocket", lambda socket: socket.on("framereceived", lambda frame: received.append(str(frame))))
    received.append(reader.goto(address).text())
    expect_loss(reader, run, **OWNERS)
    expect(reader.get_by_text("Assumptions and limits")).to_be_visible()
    expect(reader.locator(".bk-Figure")).to_have_count(5)
    expect(reader.get_by_role("navigation")).to_have_count(0)
    assert reader.evaluate(_EVERYWHERE, True) <= 375
    for plot in reader.locator(".bk-events").all():
        expect(plot).to_have_css("touch-action", re.compile("auto|pan-y"), timeout=15_000)  # a swipe scrolls the page
    text = reader.evaluate(_EVERYWHERE, False)
    assert "Mill Lane" in text and not [word for word in (*JARGON, "only an example") if word in text]

    (tmp_path / "damage.csv").write_text("Flow (mm/day),Loss\n5,1000\n15,40000\n")
    reader.locator("input[type=file]").first.set_input_files(tmp_path / "damage.csv")
    own = {"window": 1, "statistic": "mean", "damage": [(5, 1000), (15, 40000)]}
    expect_loss(reader, run, **own)
    press(reader, "Add an option")
    for label, value in {"Name": "Higher levee", "Move threshold by (mm/day)": 3, "Cost a year": 2000}.items():
        enter(reader, label, value)
    _, table = raingate.compare_options(run, {"Levee": {"threshold": 8}}, **own)
    benefit = f"Higher levee avoids {money(table.loc['Levee', 'benefit'], '$')} of loss"
    expect(reader.get_by_text(benefit)).to_be_visible()
    received.append(downloaded(reader, "Full report"))
    assert benefit in received[-1]
    assert len(received) > 10 and not [item for item in (address, *received) if own_id in item]
    assert files == {path: path.read_bytes() for path in files}

    token = parse_qs(urlsplit(address).query)["brief"][0]
    expect(visit(f"{server.url}?run={token}").get_by_text("There is no run at this address")).to_be_visible()
    press(page, "Withdraw earlier links")
    expect(page.get_by_text("Earlier links no longer open")).to_be_visible()
    expect(reader.get_by_role("alert")).to_contain_text("no longer opens anything")


def test_an_unconverged_run_is_unmistakable(page, visit, run, tmp_path):
    open_run(page, raingate.fit(run.record, run.settings, budget=1000), tmp_path / "Hasty.nc")
    go(page, "Share")
    address = page.get_by_label("Read-only link").input_value()
    reader = visit(f"{address}.", **TABLET)  # as at the end of a sentence
    expect(reader.get_by_text("100,000 series simulated")).to_be_visible()
    expect(reader.get_by_role("alert")).to_contain_text("Do not rely on these figures")
    expect(reader.get_by_role("alert")).to_be_in_viewport()
    expect(reader.get_by_text("only an example")).to_be_visible()
    assert reader.evaluate(_EVERYWHERE, True) <= 820
    expect(visit(f"{address}&settings=%7B%22window").get_by_role("alert")).to_contain_text("damaged")


def test_the_report_draws_offline_and_keeps_names_as_text(visit, tmp_path):
    name = "</script><img src=x onerror='document.title=1'> $$x$$"
    record = raingate.read("demo:cascades-rain", last_date="1982-12-31")
    renamed = {"precip": name}
    columns = {renamed.get(column, column): about for column, about in record.columns.items()}
    record = replace(record, name=name, frame=record.frame.rename(columns=renamed), columns=columns)
    run = raingate.fit(record, target=name, likelihood="bernoulli-gamma", restarts=2, hidden_units=2)
    report(run, tmp_path / "report.html", risk={"series": 1000, "currency": "<b>"})
    page = visit((tmp_path / "report.html").as_uri(), offline=True)
    page.wait_for_function("Bokeh.documents[0]?.is_idle")
    expect(page.get_by_role("heading", level=1).first).to_have_text(name)
    assert page.title() == name and page.locator("img").count() == 0
    assert page.locator("figure").count() == 10
    for figure in page.locator("figure").all():
        assert figure.locator("svg path").count() > 12
    assert page.pdf().startswith(b"%PDF")


@pytest.mark.slow
def test_a_reader_weighs_a_levee_with_their_own_table_in_their_own_unit(page, visit, run, tmp_path):
    open_run(page, run, tmp_path / "river.nc")
    tab(page, "Scenarios")
    enter(page, "Change in rain (%)", "-10")
    press(page, "See the change in loss")
    expect(page.get_by_text("Rain −10% avoids")).to_be_visible()
    press(page, "Share these results")
    expect(page.get_by_label("Change in rain (%)").locator("visible=true")).to_have_value("-10")

    reader = visit(page.get_by_label("Read-only link").input_value())
    expect(reader.get_by_text("Rain −10% avoids")).to_be_visible()  # the link carries the owner's option
    press(reader, "Remove")
    press(reader, "Damage table")
    (tmp_path / "damage.csv").write_text('Survey\nFlow (ML/d),Damage\n600,£0\n2000,"£90,000"\n', encoding="utf-8")
    upload(reader, "Upload a table", tmp_path / "damage.csv")
    expect(reader.get_by_text("need the catchment's area").first).to_be_visible()
    pick(reader, "Unit of flow", "ML/day")
    enter(reader, "Catchment area (km²)", 100)
    press(reader, "Add an option")
    enter(reader, "Name", "Levee")
    enter(reader, "Move threshold by (mm/day)", 4)
    enter(reader, "Cost to build", 50_000)
    in_depths = {"window": 1, "statistic": "mean", "damage": [(6, 0), (20, 90_000)]}
    _, table = raingate.compare_options(run, {"Levee": {"threshold": 10, "capital": 50_000}}, **in_depths)
    expect(reader.get_by_text(option_sentence("Levee", table.loc["Levee"], "£"))).to_be_visible()
