import re
import runpy
from pathlib import Path

import pytest

from raingate.experts.table import EXPERTS

ROOT = Path(__file__).parents[1]
PAGES = {path.name: path for path in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]}
EXAMPLES = {
    name: re.findall(r"```python\n(.*?)```", path.read_text("utf-8"), re.DOTALL) for name, path in PAGES.items()
}


@pytest.mark.parametrize("page", [name for name, blocks in EXAMPLES.items() if blocks])
def test_the_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    known = dict(EXPERTS)
    Path("example.py").write_text("\n".join(EXAMPLES[page]), encoding="utf-8")
    try:
        assert "raingate" in runpy.run_path("example.py", run_name="__main__")
    finally:
        for name in set(EXPERTS) - set(known):
            del EXPERTS[name]


def test_the_generated_pages_are_current():
    for name, text in runpy.run_path(str(ROOT / "docs" / "reference.py"))["pages"]().items():
        assert PAGES[name].read_text("utf-8") == text, "Run: python docs/reference.py"


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", PAGES[page].read_text("utf-8"))
    assert [target for target in targets if not (PAGES[page].parent / target).exists()] == []
