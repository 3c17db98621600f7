"""The Lessons page: a list of lessons, and the frame round each. Its address always restores what is on show."""

from functools import partial
from typing import Any
from urllib.parse import parse_qs

from markupsafe import Markup

from raingate.errors import InputError, choose
from raingate_dashboard.pages.lessons.error_bars import ErrorBars
from raingate_dashboard.pages.lessons.errors import Errors
from raingate_dashboard.pages.lessons.gate import Gate
from raingate_dashboard.pages.lessons.lesson import Lesson
from raingate_dashboard.pages.lessons.loss import Loss
from raingate_dashboard.pages.lessons.race import Race
from raingate_dashboard.pages.lessons.stores import Stores
from raingate_dashboard.ui import link, text
from raingate_dashboard.ui.layout import Text, beside, button, card, grid, stack
from raingate_dashboard.ui.views import live_text, rebuilt, ticking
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


def _go(workspace: Workspace, name: str) -> None:
    """No name opens the list."""
    workspace.address = link.query({}, page="lessons", lesson=name) if name else ""


def _asked(workspace: Workspace, part: str) -> str:
    return parse_qs(workspace.address.removeprefix("?")).get(part, [""])[0]


def _list(workspace: Workspace, problem: str = "") -> Any:
    def entry(name: str) -> Any:
        opener = button(_numbered(name), partial(_go, workspace, name), variant="text", end_icon="arrow_forward")
        opener.param.update(margin=(-6, 0, -8, -8), sx={"fontSize": "15px", "textAlign": "left"})
        return card("", opener, text.note(LESSONS[name].summary))

    title = text.title("Lessons", "Six ideas behind Raingate, each in about ten minutes, on data that come with it.")
    return stack(title, problem, grid(*map(entry, LESSONS), least=340))


def _frame(workspace: Workspace, name: str, lesson: Lesson) -> Any:
    def tick() -> None:
        if workspace.page == "lessons" and _asked(workspace, "lesson") == name:
            workspace.address = link.query(lesson.values, page="lessons", lesson=name)
        lesson.tick()

    following = list(LESSONS)[list(LESSONS).index(name) + 1 :][:1]
    onward = [
        button("Next lesson", partial(_go, workspace, other), end_icon="arrow_forward", variant="text")
        for other in following
    ]
    steps = Markup("<ol style='margin:6px 0 0;padding-left:20px'>{}</ol>").format(
        Markup().join(Markup("<li>{}</li>").format(step) for step in lesson.steps)
    )
    equations = Text(*map(text.equation, lesson.equations), text.note(lesson.symbols))
    address = live_text(lambda: link.link_box("Link to this lesson", link.full_address(workspace.address)))
    page = stack(
        beside(
            text.title(_numbered(name), lesson.summary),
            button("All lessons", partial(_go, workspace, ""), variant="text"),
            *onward,
        ),
        grid(card("The idea", text.paragraph(lesson.idea) + steps), card("The equations", equations)),
        lesson,
        grid(
            card("A question", text.paragraph(lesson.question) + _ANSWER.format(lesson.answer)),
            card("Hand it on", address, lead="This link opens the lesson with the settings that you see now."),
        ),
    )
    return ticking(page, tick)


def view(workspace: Workspace) -> Any:
    def build() -> Any:
        if not (name := _asked(workspace, "lesson")):
            return _list(workspace)
        try:
            lesson = choose(LESSONS, name, "lesson")(workspace, link.carried(_asked(workspace, "settings")))
        except InputError as error:
            return _list(workspace, text.notice(error, "error"))
        return _frame(workspace, name, lesson)

    return rebuilt(partial(_asked, workspace, "lesson"), build)
