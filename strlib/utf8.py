"""Columns of texts as Arrow holds them, in one buffer of UTF-8: decoded and normalised in bulk."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np

from strlib.compiled import index, kernel
from strlib.errors import CellError, StrlibError

if TYPE_CHECKING:
    import pyarrow as pa

TABULATED = 0x20000  # No letter case and no white space lies beyond this code point.
# What NFC can do to a character: replace it, or compose it with the next or the previous one.
CHANGES, LEADS, FOLLOWS = 0x100, 0x200, 0x400
COMBINING_CLASS = 0xFF
HANGUL_CONSONANTS, HANGUL_ENDINGS = slice(0x1100, 0x1113), slice(0x1161, 0x11C3)
HANGUL_SYLLABLES = slice(0xAC00, 0xD7A4)

MAX_MARKS = 1_000  # Combining marks in a row. Putting them in order takes quadratic time.
MARKS_AND_SYMBOLS = re.compile(r"[^\w\s\x00-\u02ff]+")


def to_nfc(text: str) -> str:
    for run in MARKS_AND_SYMBOLS.findall(text) if len(text) > MAX_MARKS else ():
        if len(run) > MAX_MARKS and sum(unicodedata.category(c)[0] == "M" for c in run) > MAX_MARKS:
            raise StrlibError(f"a text has more than {MAX_MARKS:,} combining marks in a row")
    return unicodedata.normalize("NFC", text)


@dataclass(frozen=True)
class Texts:
    """Text i is data[offsets[i] : offsets[i + 1]]."""

    data: np.ndarray
    offsets: np.ndarray
    is_checked: bool = True  # Python's strings are, but Arrow takes any bytes for a string.

    @classmethod
    def of(cls, texts: Texts | Iterable[str]) -> Texts:
        if isinstance(texts, Texts):
            return texts
        encoded = [text.encode("utf-8", "surrogatepass") for text in texts]
        lengths = np.fromiter(map(len, encoded), np.int64, len(encoded))
        return cls(np.frombuffer(b"".join(encoded), np.uint8), np.append(0, lengths.cumsum()))

    @classmethod
    def from_arrow(cls, column: pa.Array | pa.ChunkedArray) -> Texts:
        """A column without nulls. One chunk of plain strings is not copied."""
        import pyarrow as pa

        chunks = column.chunks if isinstance(column, pa.ChunkedArray) else [column]
        if not len(column):
            return cls.of([])
        if len(chunks) > 1 or column.type not in (pa.string(), pa.large_string()):
            chunks = [chunk.cast(pa.large_string()) for chunk in chunks]
        array = pa.concat_arrays(chunks) if len(chunks) > 1 else chunks[0]
        _, offsets, data = array.buffers()
        width = np.int32 if array.type == pa.string() else np.int64
        bounds = np.frombuffer(offsets, width, array.offset + len(array) + 1)[array.offset :]
        # Read-only like `bytes`, so that the kernels are compiled for one type.
        values = np.frombuffer(memoryview(data or b"").toreadonly(), np.uint8)
        return cls(values, bounds.astype(np.int64), is_checked=False)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, row: int) -> str:
        self.part(row, row + 1).check()
        encoded = self.data[self.offsets[row] : self.offsets[row + 1]].tobytes()
        return encoded.decode("utf-8", "surrogatepass")

    def check(self) -> None:
        """A kernel would read past a character that is cut short."""
        if not self.is_checked:
            import pyarrow as pa

            buffers = map(pa.py_buffer, (self.offsets, self.data))
            try:
                pa.LargeStringArray.from_buffers(len(self), *buffers).validate(full=True)
            except pa.ArrowInvalid:
                raise StrlibError("a text holds bytes that are not UTF-8") from None

    def part(self, begin: int, end: int) -> Texts:
        return Texts(self.data, self.offsets[begin : end + 1], self.is_checked)


Column = Texts | Sequence[str]


def nfc(column: pa.Array | pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    """A valid Arrow column in NFC. Only texts that fail a quick check are handed to Python."""
    import pyarrow as pa

    texts = replace(Texts.from_arrow(column), is_checked=True)
    pieces: list[Any] = []
    lengths, copied = np.diff(texts.offsets), texts.offsets[0]
    for row in _doubtful(*decode([texts]), nfc_traits()).tolist():
        try:
            pieces += [texts.data[copied : texts.offsets[row]], to_nfc(texts[row]).encode()]
        except StrlibError as error:
            raise CellError(row, str(error)) from None
        lengths[row], copied = len(pieces[-1]), texts.offsets[row + 1]
    if not pieces:
        return column
    pieces.append(texts.data[copied : texts.offsets[-1]])
    buffers = map(pa.py_buffer, (np.append(0, lengths.cumsum()), b"".join(pieces)))
    return pa.Array.from_buffers(pa.large_string(), len(texts), [None, *buffers])


def decode(sides: Sequence[Texts]) -> tuple[np.ndarray, np.ndarray]:
    """Code points, and each text's (start, end) in them. Two sides alternate: 2i and 2i + 1."""
    points = np.empty(sum(side.offsets[-1] - side.offsets[0] for side in sides), np.uint32)
    spans, size = np.empty((len(sides[0]), len(sides), 2), np.int64), 0
    for column, side in enumerate(sides):
        side.check()  # Here, each thread checks its own share.
        size = _decode(side.data, side.offsets, points, size, spans, column)
    return points[:size], spans.reshape(-1, 2)


def decode_normalised(
    sides: Sequence[Texts], traits: np.ndarray, rewrite: Callable[[str], str] = to_nfc
) -> tuple[np.ndarray, np.ndarray]:
    """The same, after `rewrite` has seen each text that fails the quick check with `traits`."""
    points, spans = decode(sides)
    if len(rows := _doubtful(points, spans, traits)):
        texts = (sides[row % len(sides)][row // len(sides)] for row in rows.tolist())
        more, their_spans = decode([Texts.of(map(rewrite, texts))])
        spans[rows] = their_spans + len(points)
        points = np.append(points, more)
    return points, spans


def as_points(text: str) -> np.ndarray:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)


def from_points(points: np.ndarray) -> str:
    return points.astype(np.uint32).tobytes().decode("utf-32-le", "surrogatepass")


@cache
def nfc_traits() -> np.ndarray:
    """Each code point's combining class and flags, by Python's own Unicode data."""
    alphabet = from_points(np.arange(TABULATED))
    traits = np.fromiter(map(unicodedata.combining, alphabet), np.uint16, TABULATED)
    # Hangul syllables decompose by rule, so Unicode lists no parts for them.
    traits[HANGUL_CONSONANTS] = traits[HANGUL_SYLLABLES] = LEADS
    traits[HANGUL_ENDINGS] = FOLLOWS
    for character in filter(unicodedata.decomposition, alphabet):
        first, *others = map(ord, unicodedata.normalize("NFD", character))
        if to_nfc(character) != character:
            traits[ord(character)] |= CHANGES
        elif others:
            traits[first] |= LEADS
            for other in others:
                traits[other] |= FOLLOWS
            traits[ord(character)] |= LEADS | traits[first] & FOLLOWS
    traits[-1] = CHANGES  # It stands for everything beyond the table.
    return traits


@kernel
def _decode(
    data: np.ndarray,
    offsets: np.ndarray,
    points: np.ndarray,
    size: int,
    spans: np.ndarray,
    column: int,
) -> int:
    def tail(at: np.uint64, step: int) -> int:
        return data[at + index(step)] & 0x3F

    for text in range(len(offsets) - 1):
        at, end = index(offsets[text]), index(offsets[text + 1])
        spans[text, column, 0] = size
        while at < end:
            lead = np.int64(data[at])
            if lead < 0x80:
                point, width = lead, 1
            elif lead < 0xE0:
                point, width = (lead & 0x1F) << 6 | tail(at, 1), 2
            elif lead < 0xF0:
                point, width = (lead & 0x0F) << 12 | tail(at, 1) << 6 | tail(at, 2), 3
            else:
                point = (lead & 0x07) << 18 | tail(at, 1) << 12 | tail(at, 2) << 6 | tail(at, 3)
                width = 4
            points[index(size)] = point
            at, size = at + index(width), size + 1
        spans[text, column, 1] = size
    return size


@kernel
def _doubtful(points: np.ndarray, spans: np.ndarray, traits: np.ndarray) -> np.ndarray:
    """The texts that may not be in NFC: Unicode's quick check, with a look at the neighbour."""
    doubtful = np.zeros(len(spans), np.bool_)
    if len(points) == 0 or points.max() < 0x80:
        return np.flatnonzero(doubtful)
    for text in range(len(spans)):
        before, failed = np.uint16(0), False
        for at in range(index(spans[text, 0]), index(spans[text, 1])):
            own = traits[min(points[at], np.uint32(TABULATED - 1))]
            if own & ~LEADS:
                failed |= own & CHANGES > 0
                failed |= 0 < own & COMBINING_CLASS < before & COMBINING_CLASS
                failed |= (own & FOLLOWS > 0) & (before & (LEADS | COMBINING_CLASS) > 0)
            before = own
        doubtful[text] = failed
    return np.flatnonzero(doubtful)
