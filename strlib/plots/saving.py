"""Make a figure's words come out as they were typed, and save it."""

from functools import cache
from pathlib import Path
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib import font_manager
from matplotlib.text import Text

from strlib.files import replacing

DPI = 130
SAMPLE_MARK = "SAMPLE, not a result"  # The caption of whatever is drawn from the sample.
UNDATED = {".png": {"Software": None}, ".pdf": {"CreationDate": None}}


def save(figure: Any, path: str | Path, caption: str = "") -> None:
    """Write a figure, or that of some axes, as `path`.png and `path`.pdf, with no date in them."""
    figure, path = figure_of(figure), Path(path).expanduser()
    stem = path.stem if path.suffix.lower() in UNDATED else path.name
    add_caption(figure, caption)
    keep_as_text(figure)
    layout = figure.get_layout_engine()
    for suffix, metadata in UNDATED.items():
        # Publishers refuse Type 3 fonts.
        with replacing(path.with_name(stem + suffix)) as file, mpl.rc_context({"pdf.fonttype": 42}):
            figure.savefig(file, dpi=DPI, metadata=metadata)
        figure.set_layout_engine("none")  # Laying out is slow, and once is enough.
    figure.set_layout_engine(layout)


def add_caption(figure: Any, caption: str) -> None:
    if caption:
        figure.supxlabel(caption, x=0.005, ha="left", fontsize=9, color="#555555")


def figure_of(drawn: Any) -> Any:
    """The figure behind axes, an array of them, a grid of seaborn's, or a figure."""
    return np.ravel(drawn)[0].figure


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
