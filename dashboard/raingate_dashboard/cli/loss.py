"""``raingate loss``."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import raingate
from raingate.errors import InputError
from raingate.risk import LossSettings
from raingate_dashboard.cli.fit import read_options
from raingate_dashboard.cli.flags import with_options
from raingate_dashboard.cli.output import AsJson, print_json, print_table, print_trust, progress_bar, trust_json
from raingate_dashboard.cli.predict import Historical, NewFiles, RunFile, read_scenario

if TYPE_CHECKING:
    from raingate.risk import Assessment
    from raingate.runs import Run

_OPTION_HELP = (
    "An option or scenario to set beside the baseline, as in 'Higher levee: threshold=45 cost=0.3'. Change any loss "
    "option, or give file, historical, a yearly cost, or capital with its life (50 years) and discount (4%). "
    "May be repeated."
)
DamageTable = Annotated[Path | None, typer.Option(metavar="FILE", help="A table of levels and losses.")]
RainRun = Annotated[Path | None, typer.Option(metavar="RUN.nc", help="A station's rain run, to drive a catchment.")]
Alternatives = Annotated[list[str] | None, typer.Option(metavar="'NAME: A=B ...'", help=_OPTION_HELP)]


@with_options("options", {"Hazard and loss": LossSettings})
@read_options
def command(
    run_file: RunFile,
    options: dict[str, Any],
    reading: dict[str, Any],
    files: NewFiles = None,
    damage_table: DamageTable = None,
    rain: RainRun = None,
    option: Alternatives = None,
    historical: Historical = None,
    out: Annotated[Path | None, typer.Option(metavar="OUT.csv", help="Write the exceedance curves here.")] = None,
    as_json: AsJson = False,
) -> None:
    """Simulate the losses from floods, heat, pollution or low flow, with their return periods."""
    from raingate.data import write_table
    from raingate.outputs import EXCEEDANCE, check_output
    from raingate.risk import compare_options, loss_settings, wording
    from raingate.workflows import trust

    if out:
        check_output(out, EXCEEDANCE, inputs=[run_file, rain, damage_table, *(files or ()), *(historical or ())])
    run, rain_run = raingate.load(run_file), raingate.load(rain) if rain else None
    alternatives = read_alternatives(option, rain_run or run, reading)
    options = loss_options(options, damage_table, alternatives, None if rain else reading.get("area"))
    currency = loss_settings(options).currency
    scenario = read_scenario(rain_run or run, files, historical, unspent(reading, files, alternatives))
    with progress_bar("Simulating") as update:
        baseline, table = compare_options(
            run, alternatives, rain=rain_run, scenario=scenario, progress=update, **options
        )
    if out:
        write_table(baseline.labelled(baseline.curve), out)
    compared = table.iloc[1:].to_dict("index")
    verdicts = {"trust": trust(run).given(baseline)} | ({"rain_trust": trust(rain_run)} if rain_run else {})
    if as_json:
        said = {"options": compared, "headlines": wording.headlines(baseline)}
        print_json(baseline.summary() | said | {name: trust_json(verdict) for name, verdict in verdicts.items()})
    else:
        for name, verdict in verdicts.items():
            print_trust(verdict, "The rain run: " if name == "rain_trust" else "")
        print()
        _describe(baseline)
        for name, row in compared.items():
            print(f"\n{wording.option_sentence(name, row, currency)}")


def loss_options(
    options: dict[str, Any], damage_table: Path | None, alternatives: dict[str, dict[str, Any]], area: float | None
) -> dict[str, Any]:
    """The options of `loss`, each of which has an effect. ``area`` is that with which new files are read."""
    from raingate.risk import idle_options, loss_settings, refuse_idle

    if damage_table and "damage" in options:
        raise InputError("Give the damage table with --damage-table or with --damage, not both.")
    options = options | ({"damage": damage_table} if damage_table else {})
    refuse_idle(options, loss_settings(options), alternatives)
    idle = idle_options(loss_settings(options), alternatives)
    return {"catchment_area": area} | options if area and "catchment_area" not in idle else options


def unspent(
    reading: dict[str, Any], files: list[str] | None, alternatives: dict[str, dict[str, Any]]
) -> dict[str, Any]:
    """The reading options that the baseline must use or refuse. An option's own file may have used them."""
    spent = not files and any("scenario" in changes for changes in alternatives.values())
    return {} if spent else reading


def read_alternatives(texts: list[str] | None, run: "Run", reading: dict[str, Any]) -> dict[str, dict[str, Any]]:
    """For `compare_options`. ``run`` is the one that new files are for."""
    alternatives = dict(_alternative(text, run, reading) for text in texts or ())
    if len(alternatives) < len(texts or ()):
        raise InputError("Two options have the same name.")
    return alternatives


def _alternative(text: str, run: "Run", reading: dict[str, Any]) -> tuple[str, dict[str, Any]]:
    name, _, rest = text.partition(":")
    before, *words = re.split(r"(?:^|[\s,;]+)([a-z_-]+)=", rest.strip())
    if before or not words or not name.strip():
        raise InputError(f"{text!r} is not an option. Write it as in 'Higher levee: threshold=45 cost=0.3'.")
    aliases = {"from": "start"}
    changes: dict[str, Any] = {
        aliases.get(key, key.replace("-", "_")): {"true": True, "false": False, "none": None}.get(value.lower(), value)
        for key, value in zip(words[::2], words[1::2], strict=True)
    }
    if "damage_table" in changes:
        changes["damage"] = Path(str(changes.pop("damage_table")))
    if "file" in changes:
        historical = [str(changes.pop("historical"))] if "historical" in changes else None
        changes["scenario"] = read_scenario(run, [str(changes.pop("file"))], historical, reading)
    return name.strip(), changes


def _describe(assessment: "Assessment") -> None:
    from raingate.risk import wording

    print(*wording.headlines(assessment), "", sep="\n")
    if len(table := wording.return_period_table(assessment)):
        print_table(list(table), table.itertuples(index=False))
    error = wording.money(assessment.expected_annual_se, assessment.settings.currency, 2)
    print(f"\n{len(assessment.totals):,} series in {assessment.seconds:.1f} s.")
    print(f"With other seeds for the fit and the simulation, the average would move by about {error}.")
    print(*wording.cautions(assessment), sep="\n")
