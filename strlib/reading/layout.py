"""Which column is which: by option, by name or, failing both, by content."""

import re
from collections.abc import Callable
from pathlib import Path

from strlib.errors import StrlibError, first_few
from strlib.reading.cells import is_missing, is_number, two_texts
from strlib.reading.names import TEXT, Vocabulary, columns_called, plain

Roles = dict[str, int | None]  # The column of each role; None where the user said there is none.
Columns = dict[int, list[str]]  # The first cells of each column that is still free.


def find_roles(
    path: Path,
    names: list[str],
    rows: list[list[str]],
    vocabulary: Vocabulary,
    given: dict[str, str],
) -> dict[str, int]:
    """`names` holds an empty string for each column of a file without a header."""
    labels = [name.strip() or place for place, name in enumerate(names, 1)]
    try:
        roles: Roles = {role: _chosen(names, role, value) for role, value in given.items()}
        taken = [place for place in roles.values() if place is not None]
        if len(set(taken)) < len(taken):
            raise StrlibError("two options name the same column")
        _match_names(names, vocabulary, roles)
        free = {
            place: [row[place].strip() for row in rows if place < len(row)]
            for place in range(len(names))
            if place not in roles.values()
        }
        (_guess_pairs if "text" in vocabulary else _guess_predictions)(names, free, roles)
    except StrlibError as error:
        listed = first_few(labels, len(labels), shown=12)[:300]
        found = f"the columns are {listed}"
        if len(names) == 1:
            found = "there is only one column; if there should be more, pass --separator"
        raise StrlibError(f"{path}: {error} ({found})") from None
    return {role: place for role, place in roles.items() if place is not None}


def _chosen(names: list[str], role: str, value: str) -> int | None:
    if value.isdecimal() and 1 <= int(value) <= len(names):
        return int(value) - 1
    if value.lower() == "none" and role in ("id", "score"):
        return None
    found = [place for place, name in enumerate(names) if name.strip() == value]
    found = found or [place for place, name in enumerate(names) if plain(name) == plain(value)]
    if len(found) != 1:
        fault = "several columns; give a number" if found else "no column"
        raise StrlibError(f"--{role} {value!r} names {fault}")
    return found[0]


def _match_names(names: list[str], vocabulary: Vocabulary, roles: Roles) -> None:
    def match(role: str, patterns: list[str]) -> None:
        for pattern in patterns:
            found = [p for p in columns_called(names, pattern) if p not in roles.values()]
            if found and role not in roles:
                if len(found) > 1:
                    listed = first_few((names[place] for place in found), len(found))
                    raise StrlibError(f"pass --{role} to choose between {listed}")
                roles[role] = found[0]

    if "text" in vocabulary and "text" not in roles:
        firsts, seconds = vocabulary["text1"], vocabulary["text2"]
        # Beside a Text column, or alone, a name such as "source" is more likely a note.
        both = all(columns_called(names, "|".join(tiers)) for tiers in (firsts, seconds))
        loose = (both and not columns_called(names, "text")) or roles.keys() & {"text1", "text2"}
        match("text1", firsts if loose else firsts[:1])
        match("text2", seconds if loose else seconds[:1])
        if "text2" in roles:
            match("text1", [TEXT])  # As in "text" and "text2".
        elif "text1" not in roles:
            match("text", vocabulary["text"])
    for role in ("score", "id"):
        match(role, vocabulary[role])


def _mostly(cells: list[str], test: Callable[[str], object]) -> bool:
    present = [cell for cell in cells if cell]
    return 2 * sum(bool(test(cell)) for cell in present) > len(present)


def is_numeric(cells: list[str]) -> bool:
    return _mostly([cell for cell in cells if not is_missing(cell)], is_number)


def _has_fractions(cells: list[str]) -> bool:
    return any(is_number(cell) and not cell.lstrip("-").isdecimal() for cell in cells)


def _is_varied(cells: list[str]) -> bool:
    return 2 * len(set(cells)) > len(cells)


def _could_be_ids(cells: list[str]) -> bool:
    codes = _mostly(cells, re.compile(r"(?=.*\d)[-#./:\w]+", re.ASCII).fullmatch)
    return codes and _is_varied(cells) and not _has_fractions(cells)


def _guess_pairs(names: list[str], free: Columns, roles: Roles) -> None:
    if ("text1" in roles) != ("text2" in roles):
        missing = "text2" if "text1" in roles else "text1"
        raise StrlibError(f"found only one column of texts; pass --{missing}")
    if "text" not in roles and "text1" not in roles:
        roles |= _guess_texts(free)
    elif any(names):
        return  # Where the names are known, any other column is an extra.
    free = {place: cells for place, cells in free.items() if place not in roles.values()}
    numeric = [place for place, cells in free.items() if is_numeric(cells)]
    front = min((place for place, cells in free.items() if any(cells)), default=len(names))
    leads = all(front < place for place in roles.values() if place is not None)
    if "id" not in roles and leads and _could_be_ids(first := free[front]):
        # Whole numbers at the front may be scores, unless they count the rows or scores follow.
        counts = all(map(str.isdecimal, first)) and len(first) > 2
        counts = counts and [*map(int, first)] in ([*range(n, n + len(first))] for n in (0, 1))
        if numeric != [front] or "score" in roles or counts or re.match(r"0\d", first[0]):
            numeric = [place for place in numeric if place != front]
            if names[front].strip() or not any(names):  # Not the unnamed index that pandas adds.
                roles["id"] = front
        elif len(set(first)) == len(first) and not all(re.fullmatch("[0-5]", c) for c in first):
            raise StrlibError(f"pass --id {front + 1} or --score {front + 1}: it could be either")
    if "score" not in roles:
        # A column that starts blank may hold scores further down.
        blank = [place for place, cells in free.items() if all(map(is_missing, cells))]
        roles["score"] = _guess_score(free, numeric) if numeric else min(blank, default=None)


def _guess_texts(free: Columns) -> Roles:
    found = [place for place, cells in free.items() if any(cells) and not is_numeric(cells)]
    shared = [place for place in found if _mostly(free[place], two_texts)]
    prose = [place for place in found if not _could_be_ids(free[place])]
    if len(shared) == 1 and prose == shared:
        return {"text": shared[0]}
    if len(prose) == 1:
        found = prose
    for is_note in (
        _could_be_ids,
        lambda cells: _mostly(cells, re.compile(r"[-.\w]+", re.ASCII).fullmatch),
        lambda cells: _mostly(cells, re.compile(r"https?://").search),
        lambda cells: not _is_varied(cells),
    ):
        kept = [place for place in found if not is_note(free[place])]
        found = kept if len(kept) >= 2 else found
    if len(found) != 2:
        raise StrlibError(
            "cannot tell which columns hold the texts; pass --text1 and --text2, or --text"
        )
    return {"text1": found[0], "text2": found[1]}


def _guess_score(free: Columns, numeric: list[int]) -> int:
    found = [place for place in numeric if _has_fractions(free[place])] or numeric
    if len(found) != 1:
        raise StrlibError("cannot tell which column holds the scores; pass --score")
    return found[0]


def _guess_predictions(names: list[str], free: Columns, roles: Roles) -> None:
    if roles.get("score") is None:
        numeric = [place for place, cells in free.items() if is_numeric(cells)]
        ids_lead = "id" not in roles and numeric == [0, 1] and not _has_fractions(free[0])
        roles["score"] = _guess_score(free, numeric[ids_lead:])
    others = [p for p, cells in free.items() if p != roles["score"] and any(cells)]
    if "id" not in roles and others:
        if len(others) > 1:
            raise StrlibError("cannot tell which column holds the ids; pass --id")
        roles["id"] = others[0]
