"""How much is read at once. Each limit is tested before the memory is spent."""

from raingate.errors import InputError

MAX_FILES = 200
MAX_BYTES = 200_000_000  # all files together, both as given and unpacked
MAX_ROWS = 5_000_000
MAX_COLUMNS = 2_000
MAX_CELLS = 40_000_000
MAX_LINE = 100_000  # characters


def check_bytes(size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(f"The data come to more than the limit of {MAX_BYTES // 10**6} MB, counted unpacked.")


def check_files(count: int) -> None:
    if count > MAX_FILES:
        raise InputError(f"There are more files than the limit of {MAX_FILES}.")


def check_shape(rows: int, columns: int = 1) -> None:
    sizes = (rows, MAX_ROWS, "rows"), (columns, MAX_COLUMNS, "columns"), (rows * columns, MAX_CELLS, "cells")
    for size, limit, what in sizes:
        if size > limit:
            raise InputError(f"The table has {size:,} {what}, and the limit is {limit:,}.")
