"""The Lessons page: a list of lessons, and the frame round each. Its address always restores what is on show."""

from functools import partial
from typing import Any

import panel as pn
from markupsafe import Markup

from raingate.errors import InputError, choose
from raingate_dashboard.pages.lessons.error_bars import ErrorBars
from raingate_dashboard.pages.lessons.errors import Errors
from raingate_dashboard.pages.lessons.gate import Gate
from raingate_dashboard.pages.lessons.lesson import Lesson
from raingate_dashboard.pages.lessons.loss import Loss
from raingate_dashboard.pages.lessons.race import Race
from raingate_dashboard.pages.lessons.stores import Stores
from raingate_dashboard.shell import argument
from raingate_dashboard.ui import link, text
from raingate_dashboard.ui.layout import Text, button, card, grid, row, stack
from raingate_dashboard.workspace import Workspace

LESSONS: dict[str, type[Lesson]] = {
    "stores": Stores,
    "race": Race,
    "errors": Errors,
    "gate": Gate,
    "error-bars": ErrorBars,
    "loss": Loss,
}
_ANSWER = Markup(
    "<details style='margin-top:8px'><summary style='cursor:pointer;color:var(--mui-palette-primary-main)'>"
    "Show an answer</summary><p>{}</p></details>"
)


def _numbered(name: str) -> str:
    return f"{list(LESSONS).index(name) + 1}. {LESSONS[name].title}"


class LessonsPage(pn.viewable.Viewer):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace, self._view, self._link = workspace, stack(), Text()
        self._name, self._search = "", ""
        self._lesson: Lesson | None = None
        self.open(argument("lesson"), argument("settings"))

    def open(self, name: str, settings: str = "") -> None:
        """No name opens the list."""
        try:
            lesson = choose(LESSONS, name, "lesson")(self._workspace, link.carried(settings)) if name else None
            problem = ""
        except InputError as error:
            lesson, problem = None, text.notice(error, "error")
        self._name, self._lesson, self._link = name, lesson, Text()
        self._view.objects = [self._frame(lesson) if lesson else self._list(problem)]
        self._search = ""

    def tick(self) -> None:
        lesson, location = self._lesson, pn.state.location
        search = link.query(lesson.values, page="lessons", lesson=self._name) if lesson else "?page=lessons"
        if location and (search != self._search or (lesson and "lesson=" not in location.search)):
            self._search = location.search = search
            self._link.show(link.link_box("Link to this lesson", link.full_address(search)))
        if lesson:
            lesson.tick()

    def _list(self, problem: str) -> Any:
        def entry(name: str) -> Any:
            opener = button(_numbered(name), partial(self.open, name), variant="text", end_icon="arrow_forward")
            opener.param.update(margin=(-6, 0, -8, -8), sx={"fontSize": "15px", "textAlign": "left"})
            return card("", opener, text.note(LESSONS[name].summary))

        title = text.title(
            "Lessons", "Six ideas behind Raingate, each in about ten minutes, on data that come with it."
        )
        return stack(title, problem, grid(*map(entry, LESSONS), least=340))

    def _frame(self, lesson: Lesson) -> Any:
        names = list(LESSONS)
        following = names[names.index(self._name) + 1 :][:1]
        onward = [
            button("Next lesson", partial(self.open, name), end_icon="arrow_forward", variant="text")
            for name in following
        ]
        title = Text(text.title(_numbered(self._name), lesson.summary), styles={"flex": "1 1 320px"})
        steps = Markup("<ol style='margin:6px 0 0;padding-left:20px'>{}</ol>").format(
            Markup().join(Markup("<li>{}</li>").format(step) for step in lesson.steps)
        )
        equations = Text(*map(text.equation, lesson.equations), text.note(lesson.symbols))
        return stack(
            row(title, button("All lessons", partial(self.open, ""), variant="text"), *onward),
            grid(card("The idea", text.paragraph(lesson.idea) + steps), card("The equations", equations)),
            lesson,
            grid(
                card("A question", text.paragraph(lesson.question) + _ANSWER.format(lesson.answer)),
                card("Hand it on", self._link, lead="This link opens the lesson with the settings that you see now."),
            ),
        )

    def __panel__(self) -> Any:
        return self._view


def view(workspace: Workspace) -> LessonsPage:
    return LessonsPage(workspace)
