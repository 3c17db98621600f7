"""The Data page: pick a demo or upload files, answer what they leave open, and set the periods."""

from collections.abc import Callable
from functools import partial
from typing import Any

import panel as pn

from raingate.data import MAX_BYTES, ReadOptions, Record, Upload as File
from raingate.errors import InputError
from raingate.workflows import DEMOS, read
from raingate_dashboard.pages.data import controls
from raingate_dashboard.pages.data.overview import Overview
from raingate_dashboard.pages.data.periods import PeriodsCard
from raingate_dashboard.ui import text
from raingate_dashboard.ui.background import Deferred
from raingate_dashboard.ui.layout import Text, button, card, row, stack, tabs, viewable
from raingate_dashboard.ui.transfer import Upload
from raingate_dashboard.workspace import Workspace

_FORMATS = (
    "CSV, text, Excel or NetCDF, as you or your agency saved them: CAMELS, Caravan, USGS, GRDC, NRFA, BoM, SILO, "
    f"NOAA, ECA&D and more. Separate rain, PET and flow files are joined on their dates. Up to {MAX_BYTES // 10**6} MB."
)


class DataPage(pn.viewable.Viewer):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._source: Record | list[File] = []  # what the reading options apply to
        self._reading = ReadOptions()
        self._record: Record | None = None  # the last one that this page made or took over
        self._overview: Overview | None = None
        self._periods: PeriodsCard | None = None
        self._target: str | None = None  # as drawn
        self._guess_target = False

        demos = {"": "Choose…"} | {name: demo.title for name, demo in DEMOS.items()}
        self._demo = controls.select("Demo", demos, "", self._open_demo, sizing_mode=None, width=240)
        upload = Upload(self._replace_files, MAX_BYTES, multiple=True, label="Upload files")
        self._add = Upload(self._add_files, MAX_BYTES, multiple=True, label="Add a file", variant="outlined")
        upload.uploaded_label, self._add.visible = "Upload other files", False
        for control in (upload, self._add):  # the browser's own total counts each file twice
            control.param.update(max_total_file_size=None, max_file_size=MAX_BYTES)
        self._files, self._body = stack(visible=False), stack()
        self._reader: Deferred[Overview | InputError | None] = Deferred(None, self._read, "Reading the data…")
        self._view = stack(
            text.title("Data", "Pick a demo or upload your own files, and check how they were read."),
            card("", row(upload, self._add, self._demo), self._files, stack(text.note(_FORMATS), self._reader, gap=0)),
            self._body,
        )
        workspace.param.watch(self._follow, ["record", "options"])
        self._follow()

    def _follow(self, *_: object) -> None:
        """Keep up with the workspace, which other pages change too."""
        record = self._workspace.record
        if record is not None and record is not self._record:
            self._record, self._overview, self._guess_target = record, None, False
            self._demo.value = ""
            self._load(record, ReadOptions())
        elif self._overview and self._workspace.options.get("target") != self._target:
            self._guess_target = False
            self._draw(self._overview)
        elif self._overview and self._periods:
            self._periods.show()

    def _open_demo(self, name: str) -> None:
        if name:
            use = partial(self._workspace.use, options=DEMOS[name].options)
            self._workspace.wait_for("Loading the demo…", DEMOS[name].load, use)

    def _replace_files(self, files: dict[str, bytes]) -> None:
        self._source, self._reading, self._record, self._overview = [], ReadOptions(), None, None
        self._guess_target = True
        self._workspace.param.update(record=None, options={})
        self._body.objects = []
        self._add_files(files)

    def _add_files(self, files: dict[str, bytes]) -> None:
        earlier = self._source if isinstance(self._source, list) else []
        together = [file for file in earlier if file.name not in files] + [File(*file) for file in files.items()]
        if sum(len(file.content) for file in together) > MAX_BYTES:  # never hold more than can be read
            self._workspace.problem = f"Together the files pass the limit of {MAX_BYTES // 10**6} MB."
        else:
            self._load(together, self._reading)

    def _remove(self, file: File) -> None:
        assert isinstance(self._source, list)
        self._replace_files({other.name: other.content for other in self._source if other is not file})

    def _apply(self, change: Callable[[ReadOptions], ReadOptions]) -> None:
        try:
            self._load(self._source, change(self._reading))
            self._workspace.problem = ""
        except InputError as error:
            self._workspace.problem = str(error)

    def _load(self, source: Record | list[File], reading: ReadOptions) -> None:
        def work() -> Overview | InputError:
            try:
                return Overview(read(source, **reading.to_dict()))
            except InputError as error:
                return error

        self._source, self._reading = source, reading
        files = source if isinstance(source, list) else []
        style = {"end_icon": "close", "variant": "outlined", "size": "small"}
        chips = [button(file.name, partial(self._remove, file), **style) for file in files]
        self._files.param.update(objects=[row(*chips, gap=8)], visible=bool(files))
        self._add.visible = bool(files)
        self._reader.run(work if files or isinstance(source, Record) else lambda: None)

    def _read(self, result: Overview | InputError | None) -> None:
        self._overview = None
        if result is None:  # the last file was taken away
            return
        if isinstance(result, InputError):
            self._record = self._workspace.record = None
            question = controls.question_view(result, "warning", self._apply)
            self._body.objects = [card("Before this can be read", question, self._answers())]
            return
        self._record, options = result.record, self._workspace.options
        target = options.get("target")
        if self._guess_target or (target and target not in result.record.columns):
            options = self._for_target(result.likely_target)
        self._workspace.use(result.record, options)
        self._overview = result
        self._draw(result)

    def _for_target(self, target: str | None) -> dict[str, Any]:
        """The options to keep. Those of one kind of model mean nothing to the other."""
        options = self._workspace.options
        if target == options.get("target"):
            return options
        shared = {name: options[name] for name in ("test_from", "seed") if name in options}
        return shared | ({"target": target} if target else {})

    def _answers(self) -> Any:
        return controls.answers_view(self._reading, self._apply)

    def _draw(self, overview: Overview) -> None:
        record, workspace = overview.record, self._workspace
        self._target = workspace.options.get("target")
        stop = None if self._target else overview.obstacle
        doubts = [controls.question_view(stop, "error", self._apply)] if stop else []
        doubts += [controls.question_view(doubt, "warning", self._apply) for doubt in overview.checks]
        targets = {"": "River flow, with a catchment model"} | {
            name: f"{name}, as a station" for name in record.columns
        }
        target = controls.select(
            "What to predict",
            targets,
            self._target or "",
            lambda name: workspace.use(record, self._for_target(name or None)),
            sizing_mode=None,
            width=320,
        )
        onward = button("Choose a model", partial(workspace.go, "model"), end_icon="arrow_forward", disabled=bool(stop))
        self._periods = PeriodsCard(workspace, record) if len(record.frame) > 1 else None
        details = {"Columns": overview.columns, "First rows": overview.preview}
        details["More options"] = lambda: stack(
            controls.options_view(record, self._reading, self._apply), styles={"padding-top": "8px"}
        )
        sound = text.notice("Nothing looks wrong.", "success")
        notes = Text(*map(text.note, record.notes[:40]))
        cards = [
            card(record.name, overview.tiles(), row(target, onward), lead=record.credit),
            card("Checks", *(doubts or [sound]), notes, self._answers()),
            self._periods or "",
            card("Gaps", overview.gaps()),
            card(
                "Roles and units",
                controls.roles_view(record, self._apply),
                tabs(details),
                lead="Say which column is which, and its unit in the file. Water becomes mm/day, and temperature °C.",
            ),
        ]
        self._body.objects = [viewable(one) for one in cards]

    def __panel__(self) -> Any:
        return self._view


def view(workspace: Workspace) -> DataPage:
    return DataPage(workspace)
