from .engine import Snapshot as Snapshot
from .file import is_run_file as is_run_file
from .run import Run as Run
from .settings import Settings as Settings
