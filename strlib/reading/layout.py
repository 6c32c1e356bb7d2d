"""Which column is which. A column is taken only where nothing else could be meant."""

import re
from collections.abc import Iterable

from strlib.errors import StrlibError, first_few
from strlib.reading import names as known
from strlib.reading.cells import is_missing, two_texts
from strlib.reading.columns import (
    HEAD_ROWS,
    could_be_ids,
    could_be_scores,
    counts_rows,
    distinct_numbers,
    has_digits,
    has_fractions,
    is_numeric,
    is_tokens,
    is_varied,
    mostly,
)
from strlib.reading.names import INCIDENTAL, PAIRS, columns_called, mentions, plain

TEXTS = ("text1", "text2", "text")


class Layout:
    """The column of each role. `names` are empty strings in a file without a header."""

    def __init__(self, names: list[str], rows: list[list[str]], options: dict[str, str]) -> None:
        self.names = ["" if name == "Unnamed: 0" else name.strip() for name in names]
        self.cells = [
            [row[place].strip() for row in rows if place < len(row)] for place in range(len(names))
        ]
        self.roles: dict[str, int | None] = {}  # None where the user said that there is none.
        self.options = options
        self.id_is_inferred = False

    def label(self, place: int) -> str | int:
        return self.names[place] or place + 1

    def listed(self, places: Iterable[int]) -> str:
        labels = list(map(self.label, places))
        return first_few(labels, len(labels), shown=12)[:300]

    def described(self, places: list[int]) -> str:
        names = (repr(self.names[p]) if self.names[p] else f"column {p + 1}" for p in places)
        return " and ".join(names)

    def free(self) -> dict[int, list[str]]:
        return {p: cells for p, cells in enumerate(self.cells) if p not in self.roles.values()}

    def called(self, pattern: str) -> list[int]:
        return [p for p in columns_called(self.names, pattern) if p not in self.roles.values()]

    def take(self, role: str, found: list[int]) -> None:
        """Give a role that is still open to its only candidate."""
        if role not in self.roles and len(found) > 1:
            choices = self.listed(found) + (", or 'none'" if role == "id" else "")
            raise StrlibError(f"pass --{role} to choose between the columns {choices}")
        if role not in self.roles and found:
            self.roles[role] = found[0]

    def take_named(self, role: str, patterns: list[str]) -> None:
        for pattern in patterns:
            found = self.called(pattern)
            if role in TEXTS:  # A column such as "doc1" may only number the documents.
                found = [place for place in found if not has_digits(self.cells[place])] or found
            self.take(role, found)

    def take_options(self, optional: tuple[str, ...]) -> None:
        for role in (role for role in PAIRS if role in self.options):
            value, places = self.options[role], range(len(self.names))
            found = [p for p in places if str(p + 1) == value]
            found = found or [p for p in places if self.names[p] == value]
            found = found or [p for p in places if plain(self.names[p]) == plain(value)]
            if value.lower() == "none" and role in optional:
                self.roles |= dict.fromkeys(TEXTS if role in TEXTS else [role])
            elif len(found) != 1:
                fault = "several columns; give a number" if found else "no column"
                raise StrlibError(f"--{role} {value!r} names {fault}")
            elif found[0] in self.roles.values():
                raise StrlibError("two options name the same column")
            else:
                self.roles[role] = found[0]

    def take_named_texts(self) -> None:
        if "text" in self.roles:
            return
        firsts, seconds = PAIRS["text1"], PAIRS["text2"]
        # Beside a Text column, or alone, a name such as "source" is more likely a note.
        both = all(self.called("|".join(tiers)) for tiers in (firsts, seconds))
        loose = (both and not self.called("text")) or self.roles.keys() & {"text1", "text2"}
        self.take_named("text1", firsts if loose else firsts[:1])
        self.take_named("text2", seconds if loose else seconds[:1])
        if "text2" in self.roles:
            self.take_named("text1", [known.TEXT])  # As in "text" and "text2".
        elif "text1" not in self.roles:
            self.take_named("text", PAIRS["text"])


def find_pairs(layout: Layout, needs_texts: bool = True, needs_scores: bool = True) -> None:
    layout.take_options(("id", "score") if needs_texts else ("id", "score", *TEXTS))
    layout.take_named_texts()
    layout.take_named("id", known.ID)
    named_texts = any(layout.roles.get(role) is not None for role in TEXTS)
    _find_texts(layout, needs_texts)
    try:
        _find_gold(layout, by_content=not (named_texts and any(layout.names)))
    except StrlibError:
        if needs_scores:
            raise
    found = [place for place in layout.free() if _may_name_pairs(layout, place)]
    found = [place for place in found if mentions(layout.names[place], "id")] or found
    if "id" not in layout.roles and len(found) == 1 and not is_row_index(layout, found[0]):
        layout.roles["id"], layout.id_is_inferred = found[0], True


def _may_name_pairs(layout: Layout, place: int) -> bool:
    name, cells = layout.names[place], layout.cells[place]
    of_one_text = re.search(r"\d", name) and not name.isdecimal()  # As "qid1" is.
    if of_one_text or mentions(name, INCIDENTAL) or place in layout.called(PAIRS["score"][0]):
        return False
    evident = place == 0 or counts_rows(cells) or mentions(name, "id")
    return could_be_ids(cells) and (evident or (bool(name) and not could_be_scores(cells)))


def is_row_index(layout: Layout, place: int) -> bool:
    """Is this the 0, 1, 2... that pandas writes without a name, and that tells nothing?"""
    unnamed = any(layout.names) and not layout.names[place]
    return unnamed and layout.cells[place] == list(map(str, range(len(layout.cells[place]))))


def _find_texts(layout: Layout, needed: bool) -> None:
    roles, free = layout.roles, layout.free()
    words = [place for place, cells in free.items() if any(cells) and not is_numeric(cells)]
    prose = [place for place in words if not is_tokens(free[place])]
    if roles.keys().isdisjoint(TEXTS):
        roles |= _guess_texts({place: free[place] for place in words})
        if roles.keys().isdisjoint(TEXTS) and (needed or len(prose) > 1):
            advice = "pass --text1 and --text2, or --text" + ("" if needed else " (or --text none)")
            raise StrlibError(f"cannot tell which columns hold the texts; {advice}")
        prose = []
    if ("text1" in roles) != ("text2" in roles):
        missing = "text2" if "text1" in roles else "text1"
        raise StrlibError(f"found only one column of texts; pass --{missing}")
    chosen = [place for role in TEXTS if (place := roles.get(role)) is not None]
    columns = [layout.cells[place] for place in chosen]
    if chosen and layout.options.keys().isdisjoint(TEXTS):
        codes = [has_digits(c) or (is_tokens(c) and not is_varied(c)) for c in columns]
        codes += [mostly(c, re.compile(r"[a-z]{2,3}([-_]\w+)?").fullmatch) for c in columns]
        if any(codes) and len(prose) > 1:
            problem = f"the texts could be {layout.listed(chosen)} or {layout.listed(prose)}"
            raise StrlibError(f"{problem}; pass --text1 and --text2")
        pairs = list(map(" ".join, zip(*columns, strict=False)))
        if not needed and all(map(is_tokens, columns)) and not is_varied(pairs):
            roles |= dict.fromkeys(TEXTS)  # These are notes, such as a language and a domain.


def _guess_texts(words: dict[int, list[str]]) -> dict[str, int]:
    found = list(words)
    shared = [place for place in found if mostly(words[place], two_texts)]
    prose = [place for place in found if not could_be_ids(words[place])]
    if len(prose) == 1:
        return {"text": shared[0]} if prose == shared else {}
    for is_note in (
        could_be_ids,
        is_tokens,
        lambda cells: mostly(cells, re.compile(r"https?://|\[.*\]$").match),
        lambda cells: not is_varied(cells) and mostly(cells, lambda cell: len(cell) < 20),
    ):
        kept = [place for place in found if not is_note(words[place])]
        found = kept if len(kept) >= 2 else found
    return {"text1": found[0], "text2": found[1]} if len(found) == 2 else {}


def _find_gold(layout: Layout, by_content: bool) -> None:
    """Names at the surest level present are all candidates, and so is whatever rivals them."""
    free, names = layout.free(), layout.names
    present = {p: [cell for cell in cells if not is_missing(cell)] for p, cells in free.items()}
    blank = [place for place in free if not present[place]]
    likely = [
        place
        for place, cells in present.items()
        if (not cells or mostly(cells, re.compile(r"[-+−.,]*\d").match))
        and not mentions(names[place], f"{INCIDENTAL}|{known.MODEL}|id")
    ]
    certain, sure, possible, weak = (
        [place for place in layout.called(pattern) if place in likely]
        for pattern in (known.CERTAIN_GOLD, known.GOLD, known.LIKELY_GOLD, known.MAYBE_GOLD)
    )
    numeric = [place for place, cells in free.items() if could_be_scores(cells)]
    if certain:
        found = [place for place in sure if place in certain + layout.called(known.SCORE)]
    elif sure:
        rivals = [p for p in numeric if p in likely and mentions(names[p], known.RATED)]
        found = sorted({*sure, *possible, *(p for p in rivals if not re.search(r"\d", names[p]))})
    elif possible and not weak:
        found = possible
    elif weak:
        found = sorted({*weak, *possible, *set(numeric).intersection(likely)})
    elif words := layout.called(f"{known.SCORE}|(gold)?labels?"):
        found = words  # Reading them will say what is wrong.
    else:  # A column that starts blank may hold scores further down.
        found = (_guess_gold(layout, numeric, likely) or blank[: not numeric]) if by_content else []
    empty = [place for place in blank if len(free[place]) < HEAD_ROWS]
    layout.take("score", [place for place in found if place not in empty] or found)


def _guess_gold(layout: Layout, numeric: list[int], likely: list[int]) -> list[int]:
    found, first = list(layout.free()) if len(layout.names) == 1 else numeric, layout.cells[0]
    if "id" not in layout.roles and found[:1] == [0] and could_be_ids(first):
        on_a_scale = not distinct_numbers(first) or set(first) <= set("012345")
        if len(found) > 1:
            found = found[1:]
        elif len(layout.names) > 1 and "score" not in layout.roles and not on_a_scale:
            raise StrlibError("pass --id 1 or --score 1: it could be either")
    plausible = [place for place in found if place in likely]
    fractions = [place for place in found if has_fractions(layout.cells[place])]
    # Counts, such as a length, are no rivals to a column of fractions.
    return plausible if plausible in ([], fractions) else found
