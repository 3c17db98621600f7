"""The example notebook runs, and shows what it says."""

from pathlib import Path

import nbformat
from nbclient import NotebookClient

TOUR = Path(__file__).parents[2] / "docs" / "tour.ipynb"


def test_the_tour_shows_live_traces_summaries_and_figures():
    notebook = NotebookClient(nbformat.read(TOUR, as_version=4), timeout=600).execute()
    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    shown = {cell.source: "".join(out.get("data", {}).get("text/html", "") for out in cell.outputs) for cell in cells}
    assert not [out.text for cell in cells for out in cell.outputs if out.get("name") == "stderr"]
    assert all("embed_items_notebook" in page for source, page in shown.items() if ".plot." in source)
    everything = "".join(shown.values())
    assert "<polyline" in everything and "90% band holds" in everything and "Expected yearly loss" in everything
