"""Hold the bulk decoder and the quick check to Python's own."""

import sys
import unicodedata

import numpy as np
import pyarrow as pa
from hypothesis import given, settings
from hypothesis import strategies as st

from strlib.utf8 import Texts, _doubtful, decode, from_points, nfc, nfc_traits, to_nfc

EVERY_CHARACTER = from_points(np.arange(sys.maxunicode + 1))
COMPOSABLE = "aeéẹ\u0301\u0316\u0323\u0344\u0b47\u0b3e\u0dd9\u0dcf\u0dca"
COMPOSABLE += "\u0f71\u0f73\u093cनड각가\u1100\u1161\u11a8"


def test_every_code_point_is_decoded():
    points, spans = decode([Texts.of([EVERY_CHARACTER, ""]), Texts.of(["é", "\ud800"])])
    assert [from_points(points[a:b]) for a, b in spans] == [EVERY_CHARACTER, "é", "", "\ud800"]


@settings(max_examples=300)
@given(st.lists(st.text(COMPOSABLE, max_size=4) | st.text(max_size=4), max_size=30))
def test_nfc_is_pythons(texts):
    column = pa.chunked_array([["x", *texts[:3]], texts[3:]], pa.string())[1:]
    assert nfc(column).to_pylist() == list(map(to_nfc, texts))


def test_every_character_is_composed_from_its_parts():
    texts = []
    for character in EVERY_CHARACTER[:0xD800] + EVERY_CHARACTER[0xE000:0x30000]:
        if (parts := unicodedata.normalize("NFD", character)) != character:
            texts += [
                character,
                parts,
                to_nfc(parts[:-1]) + parts[-1],
                parts[0] + to_nfc(parts[1:]),
            ]
    assert nfc(pa.array(texts)).to_pylist() == list(map(to_nfc, texts))


def test_everyday_texts_pass_the_quick_check():
    texts = ["déjà vu", "पढ़ना", "আমার বাংলা", "தமிழ்நாடு", "كَتَبَ", "한국어", "ሰላም", "水 😀"]
    column = pa.array(map(to_nfc, texts))
    assert not len(_doubtful(*decode([Texts.from_arrow(column)]), nfc_traits()))
    assert nfc(column) is column
