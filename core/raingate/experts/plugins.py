"""Run a user's Python file, so that it can register its experts."""

import runpy
import sys
import traceback
from pathlib import Path

from raingate.errors import InputError
from raingate.experts.expert import Expert
from raingate.experts.table import EXPERTS, register


def load_plugin(path: str | Path) -> list[str]:
    """Run a file, register each `Expert` that it defines at its top level, and give the names of all that it added.

    This runs the file's code, so the path must come from whoever started the program, and never from a visitor.
    """
    path = Path(path).resolve()
    if not path.is_file():
        raise InputError(f"There is no plugin file {path}.")
    before = dict(EXPERTS)
    sys.path.append(str(path.parent))  # for its own helper modules
    try:
        defined = runpy.run_path(str(path), run_name="raingate_plugin")
    except InputError:
        raise
    except Exception as error:
        lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(path)]
        place = f" at line {lines[-1]}" if lines else ""
        raise InputError(f"The plugin {path.name} fails{place}: {type(error).__name__} ({error}).") from None
    for thing in defined.values():
        if isinstance(thing, Expert) and EXPERTS.get(thing.name) is not thing:
            register(thing)
    added = [name for name, expert in EXPERTS.items() if before.get(name) is not expert]
    if not added:
        raise InputError(f"The plugin {path.name} defines no raingate.Expert.")
    return added
