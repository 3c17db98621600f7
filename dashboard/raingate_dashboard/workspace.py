"""One browser tab: its visitor's analysis and queue, the page on show, and the open run once it has loaded."""

from collections.abc import Callable
from typing import Any

from raingate.runs import Run
from raingate_dashboard.analysis.place import Place
from raingate_dashboard.analysis.saved import Saved
from raingate_dashboard.analysis.tree import Analysis
from raingate_dashboard.jobs.job import Job
from raingate_dashboard.jobs.queue import Queue
from raingate_dashboard.jobs.visitor import VisitorQueue
from raingate_dashboard.ui.background import in_background
from raingate_dashboard.ui.layout import refresh_soon


class Workspace:
    def __init__(self, queue: Queue, visitor: str) -> None:
        self.queue = VisitorQueue(queue, visitor)
        self.visitor = visitor
        self.analysis = Analysis(Saved.of(queue.store.folder.parent, visitor), queue.store)
        self.page = ""  # a key of the table of pages
        self.address = ""  # what the page adds to its own address
        self.waiting: list[str] = []  # shown above the page
        self.problem = ""  # shown above the page, until the visitor does something else
        self._loaded: tuple[object, Run | None] = (None, None)
        self._loading: object = None

    @property
    def jobs(self) -> list[Job]:
        """This visitor's runs, newest first."""
        return self.queue.store.owned_by(self.visitor)

    @property
    def job(self) -> Job | None:
        """The open run's entry in the data folder, finished or not."""
        return self.queue.store.find(self.analysis.run)

    @property
    def run(self) -> Run | None:
        """The open job's latest result. Asking for one that is not in memory starts to load it."""
        job = self.job
        if not (job and job.has_run):
            return None
        wanted = job, job.revision

        def load() -> Run:
            run = job.load_run()
            _ = run.prediction
            return run

        def keep(run: Run | None, problem: str = "") -> None:
            self._loaded = wanted, run
            self.problem = problem or self.problem
            refresh_soon()

        if self._loading != wanted:
            self._loading = wanted
            in_background(load, keep, lambda problem: keep(None, problem))
        return self._loaded[1] if self._loaded[0] == wanted else None

    @property
    def is_loading(self) -> bool:
        return bool(self.job and self.job.has_run and self._loaded[0] != (self.job, self.job.revision))

    @property
    def place(self) -> Place:
        assert self.run is not None
        return self.analysis.place(self.run)

    def go(self, page: str) -> None:
        self.page = page
        self.address = ""
        self.problem = ""
        refresh_soon()

    def wait_for(self, message: str, work: Callable[[], Any], done: Callable[[Any], object]) -> None:
        """Do slow work on a thread, with the wait and any fault shown above the page. A repeated click is ignored."""

        def finish(result: object) -> None:
            self.waiting.remove(message)
            done(result)
            refresh_soon()

        def fail(problem: str) -> None:
            self.waiting = [other for other in self.waiting if other != message]
            self.problem = problem

        if message not in self.waiting:
            self.waiting.append(message)
            self.problem = ""
            in_background(work, finish, fail)

    def start_fit(self) -> None:
        """Queue a fit of the data with the options as they stand, and show it."""
        analysis = self.analysis

        def submit() -> Job:
            record = analysis.record()
            job = self.queue.submit(self.visitor, record, analysis.settings(record), analysis.title.strip())
            analysis.param.update(
                run=job.id, title="", compared=None
            )  # here, so that it holds even if the tab has gone
            return job

        self.wait_for("Starting…", submit, lambda _: self.go("run"))

    def open(self, job: Job, page: str) -> None:
        self.analysis.run = job.id
        self.go(page)

    def duplicate(self, job: Job, page: str = "model") -> None:
        """Make a run's record and settings those of the next fit."""

        def adopt(options: dict[str, Any]) -> None:
            self.analysis.start_from(options, run=job.id)
            self.go(page)

        def settings() -> dict[str, Any]:
            return (job.load_run() if job.has_run else job.load_fit()).settings.to_dict()

        self.wait_for("Opening the run…", settings, adopt)

    def keep_files(self, files: dict[str, bytes], done: Callable[[list[Any]], object]) -> None:
        """Store uploads, and pass on their entries."""
        self.wait_for(f"Saving {', '.join(files)[:80]}…", lambda: self.analysis.saved.keep(files), done)
