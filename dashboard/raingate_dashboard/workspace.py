"""What one browser tab is working on. Pages talk to each other only through this."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

import param

from raingate.data import Record
from raingate.errors import choose
from raingate.prediction import Scenario
from raingate.runs import Settings
from raingate.workflows import DEMOS, demo, make_settings
from raingate_dashboard import drafts
from raingate_dashboard.jobs.job import Job
from raingate_dashboard.jobs.queue import Queue
from raingate_dashboard.jobs.visitor import VisitorQueue
from raingate_dashboard.ui.background import in_background
from raingate_dashboard.ui.link import carried

if TYPE_CHECKING:
    from raingate.runs import Run


class Workspace(param.Parameterized):
    page: str = param.String(doc="A key of the table of pages; empty until the first is shown.")
    record: Record | None = param.Parameter(None)
    options: dict[str, Any] = param.Dict({}, doc="The settings chosen so far for the next fit.")
    job: Job | None = param.Parameter(None, doc="The open run's entry in the data folder, finished or not.")
    run: "Run | None" = param.Parameter(None, doc="The job's result, once it has one.")
    risk: Any = param.Parameter(None, doc="The Risk page, once it has been opened. The Share page reads its settings.")
    scenario: "tuple[Run, Scenario] | None" = param.Parameter(None, doc="The last one tried, and on which run.")
    compared: list[Job] = param.List(doc="The runs last shown on the Compare page.")
    run_name: str = param.String(doc="For the next fit. Empty takes the record's name.")
    waiting: str = param.String(doc="What the page is waiting for, shown above it.")
    problem: str = param.String(doc="A message shown above the page, until the next one opens.")

    def __init__(self, queue: Queue, visitor: str) -> None:
        super().__init__()
        self.queue = VisitorQueue(queue, visitor)
        self.visitor = visitor
        self._revision = 0

    @param.depends("record", "options", watch=True)
    def _remember(self) -> None:
        if self.record is not None:
            drafts.remember(self.visitor, self.record, self.options)

    @property
    def kind(self) -> str:
        return "station" if self.options.get("target") else "catchment"

    @property
    def jobs(self) -> list[Job]:
        """This visitor's runs, newest first."""
        return self.queue.store.owned_by(self.visitor)

    def go(self, page: str) -> None:
        self.param.update(page=page, problem="")

    def use(self, record: Record, options: Mapping[str, Any] | None = None) -> None:
        """Make this the record for the next fit, starting from these options."""
        self.param.update(record=record, options=dict(options or {}))

    def choose(self, **changes: Any) -> None:
        """Change options of the next fit. None returns one to its default."""
        self.options = {name: value for name, value in (self.options | changes).items() if value is not None}

    def wait_for(self, message: str, work: Callable[[], Any], done: Callable[[Any], object]) -> None:
        """Do slow work on a thread, with the wait and any fault shown above the page. Repeated clicks are ignored."""

        def finish(result: object) -> None:
            self.waiting = ""
            done(result)

        if not self.waiting:
            self.param.update(waiting=message, problem="")
            in_background(work, finish, lambda problem: self.param.update(waiting="", problem=problem))

    def open_demo(self, name: str, page: str, changes: str = "") -> None:
        """Load a demo and show a page. ``changes`` is a JSON object of settings, as a link may carry."""

        def load() -> tuple[Record, dict[str, Any]]:
            options = {**choose(DEMOS, name, "demo").options, **carried(changes)}
            settings = make_settings(**options).to_dict()
            return demo(name), {name: settings[name] for name in options}

        def show(found: tuple[Record, dict[str, Any]]) -> None:
            self.use(*found)
            self.go(page)

        self.wait_for("Loading the demo…", load, show)

    def start_fit(self) -> None:
        """Queue a fit of the record with the options, and show it."""
        record, options, name = self.record, self.options, self.run_name.strip()
        assert record is not None

        def show(job: Job) -> None:
            self._revision = 0
            self.param.update(job=job, run=None, run_name="", page="run")

        self.wait_for(
            "Starting…", lambda: self.queue.submit(self.visitor, record, make_settings(**options), name), show
        )

    def open(self, job: Job, page: str, keep_draft: bool = False) -> None:
        """Return to a stored run. Its record and settings replace those of the next fit, unless told to keep them."""

        def read() -> tuple[int, "Run | None", Record, Settings]:
            revision, run = job.revision, job.load_run() if job.has_run else None
            source = run or job.load_fit()
            return revision, run, source.record, source.settings

        def show(found: tuple[int, "Run | None", Record, Settings]) -> None:
            self._revision, run, record, settings = found
            chosen = settings.replace(extensions=None).to_dict()  # the next fit is not made longer unasked
            options = {name: value for name, value in chosen.items() if value is not None}
            draft = {} if keep_draft else {"record": record, "options": options}
            self.param.update(job=job, run=run, page=page, **draft)

        self.wait_for("Opening the run…", read, show)

    def follow_job(self) -> None:
        """Pick up the job's result when there is a new one."""
        job = self.job
        if job and job.deleted:
            self.param.update(job=None, run=None)
        elif job and job.has_run and job.revision != self._revision:
            self._revision = job.revision

            def show(run: "Run") -> None:
                if self.job is job:
                    self.run = run

            in_background(job.load_run, show, lambda problem: self.param.update(problem=problem))
