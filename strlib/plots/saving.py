"""Make a figure's words come out as they were typed, and save it."""

from functools import cache
from pathlib import Path
from typing import Any

import matplotlib as mpl
from matplotlib import font_manager
from matplotlib.text import Text

from strlib.files import replacing

DPI = 130


def save(figure: Any, path: Path, caption: str = "") -> None:
    """Write `path` as PNG and as PDF, with no date in them. Publishers refuse Type 3 fonts."""
    if caption:
        figure.supxlabel(caption, x=0.005, ha="left", fontsize=9, color="#555555")
    keep_as_text(figure)
    for suffix, undated in {".png": {"Software": None}, ".pdf": {"CreationDate": None}}.items():
        with replacing(path.with_suffix(suffix)) as scratch, mpl.rc_context({"pdf.fonttype": 42}):
            figure.savefig(scratch, dpi=DPI, metadata=undated)
        figure.set_layout_engine("none")  # Laying out is slow, and once is enough.


def keep_as_text(figure: Any) -> None:
    """A dollar sign stays one, and a name in another script gets an installed font that has it."""
    for text in figure.findobj(Text):
        words = text.get_text()
        if "\\mathdefault" not in words:  # That is matplotlib's own, on a logarithmic axis.
            text.set_parse_math(False)
        if not words.isascii():
            found = [family for letter in words if (family := _family_with(letter))]
            text.set_fontfamily(list(dict.fromkeys([*text.get_fontfamily(), *found])))


@cache
def _family_with(letter: str) -> str | None:
    """None if the usual font has the letter, or no installed font does."""
    if letter.isspace() or ord(letter) in _letters(font_manager.findfont("DejaVu Sans")):
        return None
    for path in _installed():
        if ord(letter) in _letters(path):
            font_manager.fontManager.addfont(path)  # It may be newer than matplotlib's list.
            return font_manager.get_font(path).family_name
    return None


@cache
def _installed() -> list[str]:
    """Plain sans-serif fonts first."""
    paths = sorted(font_manager.findSystemFonts())
    return sorted(paths, key=lambda path: ("Sans" not in path, "Regular" not in path))


@cache
def _letters(path: str) -> frozenset[int]:
    try:
        font = font_manager.get_font(path)
    except (RuntimeError, OSError):  # Not every file in a font folder can be drawn with.
        return frozenset()
    return frozenset(font.get_charmap() if font.scalable else ())
