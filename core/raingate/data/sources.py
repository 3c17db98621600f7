"""Paths, uploads, archives and workbooks, brought down to bytes and text."""

import csv
import gzip
import io
import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path, PurePosixPath

from charset_normalizer import from_bytes
from python_calamine import CalamineError, CalamineWorkbook

from raingate.data.limits import MAX_BYTES, check_bytes, check_files, check_shape
from raingate.data.questions import pick
from raingate.errors import InputError

_ZIP = b"PK\x03\x04"
_GZIP = b"\x1f\x8b"
_OLD_EXCEL = b"\xd0\xcf\x11\xe0"
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252", "latin_1"]
# What agencies and macOS pack beside the data.
_PACKING = re.compile(r"^(\.|metadat|beschreibung|readme|(sources|stations|elements)\.txt)|note\.txt$|\.(html?|pdf)$")
_DAMAGED = (OSError, EOFError, zlib.error, zipfile.BadZipFile, RuntimeError, ValueError, OverflowError)


@dataclass(frozen=True)
class Upload:
    """A file in memory. It can stand wherever a path can."""

    name: str
    content: bytes = field(repr=False)


Source = str | PathLike[str] | Upload


def _opened(source: Source) -> Upload:
    if isinstance(source, Upload):
        return source
    path = Path(source)
    try:
        size = path.stat().st_size
        check_bytes(size)
        with path.open("rb") as stream:
            return Upload(path.name, stream.read(size or MAX_BYTES + 1))  # a pipe has no size
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None


def _unpacked(file: Upload) -> Iterator[tuple[Upload, int]]:
    """Each file inside, with its unpacked size."""
    if file.content.startswith(_GZIP):
        content = gzip.GzipFile(fileobj=io.BytesIO(file.content)).read(MAX_BYTES + 1)
        yield Upload(file.name.removesuffix(".gz"), content), len(content)
    elif file.content.startswith(_ZIP):
        archive = zipfile.ZipFile(io.BytesIO(file.content))
        check_bytes(size := sum(member.file_size for member in archive.infolist()))
        if "xl/workbook.xml" in archive.namelist():
            _check_sheets(archive)
            yield file, size
            return
        for member in archive.infolist():
            name = PurePosixPath(member.filename).name
            if not member.is_dir() and not _PACKING.search(name.lower()):
                if (content := archive.open(member).read(member.file_size)).startswith(_ZIP):
                    raise InputError(f"{file.name} holds a workbook or another archive. Unpack it first.")
                yield Upload(name, content), member.file_size
    else:
        yield file, len(file.content)


def _check_sheets(workbook: zipfile.ZipFile) -> None:
    """A sheet is read as a full rectangle, so one stray cell in a far corner could take all the memory."""
    for member in workbook.infolist():
        if "worksheets/" in member.filename:
            sheet = workbook.open(member).read(member.file_size)
            rows = max(map(int, re.findall(rb'row r="(\d{1,9})', sheet)), default=0)
            letters = set(re.findall(rb' r="([A-Z]{2,3})', sheet))  # columns A to Z are within the limits
            columns = (sum((code - 64) * 26**place for place, code in enumerate(name[::-1])) for name in letters)
            check_shape(rows, max(columns, default=0))


def load(sources: Iterable[Source]) -> list[Upload]:
    """Every file, with archives unpacked, within the limits."""
    files = []
    total = 0
    for source in sources:
        packed = _opened(source)
        try:
            for file, size in _unpacked(packed):
                files.append(file)
                check_bytes(total := total + size)
                check_files(len(files))
        except InputError:
            raise
        except _DAMAGED:
            raise InputError(f"{packed.name} is damaged or locked, and cannot be unpacked.") from None
    if not files:
        raise InputError("There is no data file to read.")
    return files


def _sheet_text(file: Upload, sheet: str | None) -> str:
    try:
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(file.content))
        sheets = {name: workbook.get_sheet_by_name(name, load_merged_cells=False) for name in workbook.sheet_names}
        tallest = max((one.height for one in sheets.values()), default=0)
        # A few lines of notes beside a long table are not worth a question.
        tables = [name for name, one in sheets.items() if sheet or one.height >= min(tallest, 20)]
        rows = sheets[pick(tables, sheet, "The workbook has several sheets.", "sheet")].to_python(skip_empty_area=False)
    except CalamineError:
        raise InputError("The workbook is damaged or locked.") from None

    def cell(value: object) -> str:
        return repr(value).removesuffix(".0") if isinstance(value, float) else str(value).replace("\n", " ")

    text = io.StringIO()
    top = [[cell(value) for value in row] for row in rows[:200]]  # where titles and names are
    csv.writer(text, lineterminator="\n").writerows(top + rows[200:])
    return text.getvalue()


def text_of(file: Upload, sheet: str | None = None) -> str:
    """The file's text with Unix line ends. A workbook's sheet comes as CSV, so that one reader serves both."""
    if file.content.startswith((_ZIP, _OLD_EXCEL)):
        return _sheet_text(file, sheet)
    check_shape(max(file.content.count(b"\n"), file.content.count(b"\r")) - 1)
    text = str(from_bytes(file.content, cp_isolation=_ENCODINGS, threshold=10.0).best() or "")
    if "\0" in text:
        raise InputError("This is not a text table, an Excel workbook or NetCDF. Save it as CSV in UTF-8.")
    return text.replace("\r\n", "\n").replace("\r", "\n").rstrip("\x1a")
