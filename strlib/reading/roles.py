"""Which column is which: by an option, by its name, or by content that has only one reading."""

import re
from typing import Any

from strlib.reading import names
from strlib.reading.cells import two_texts
from strlib.reading.columns import HEAD_ROWS, Column
from strlib.reading.layout import GROUPS, SIDES, TEXTS, Layout, listed
from strlib.reading.names import INCIDENTAL, ROLE_NAMES, is_called, mentions
from strlib.reading.table import Table

USUAL_PREDICTION = f"{names.PREDICTED}|{names.SCORE}|labels?|cosine|output"


def find_roles(table: Table, needs: str, gold: Any) -> None:
    """`gold` is given for predictions, whose own column is found later, by `find_prediction`."""
    table.take_options()
    for role in GROUPS:
        table.take_named(role, ROLE_NAMES[role])
    _find_texts(table, "texts" in needs, gold)
    if gold is None:
        table.take_named("id", ROLE_NAMES["id"])
        found = _find_gold(table)
        table.take("score", found if "scores" in needs or len(found) == 1 else [])
    _find_ids(table, gold)
    if "scores" in needs:
        _check_decimal_commas(table)
    if table.questions and len(table.columns) == 1 and table.source.separator:
        table.questions.append(f"if there are more columns, pass {table.spell(separator='MARK')}")


def _check_decimal_commas(table: Table) -> None:
    """A bare 0,9 between commas is a whole score, and digits in the column after it."""
    score = table.roles.get("score")
    expected = f"{INCIDENTAL}|{ROLE_NAMES['score'][0]}|id|index|num|number|no|annotator|rater|votes"
    if score and table.source.separator == "," and "score" not in table.options:
        for after in table.columns[score.position + 1 :][:1]:
            is_whole = after.is_numeric and not (score.has_fractions or after.has_fractions)
            if is_whole and not (after.counts_rows or mentions(after.name, expected)):
                table.questions.append(
                    f"decimal commas may have split the scores into {score} and {after}; write "
                    f"them with points, or pass {table.spell(score=score.option)} if they are whole"
                )


def _find_texts(layout: Layout, needed: bool, gold: Any) -> None:
    """Predictions' texts may also be known from being the gold's."""
    if "text" in layout.settled:
        return
    patterns = [ROLE_NAMES[side][0] for side in SIDES]
    if layout.called(f"{names.TEXT}0"):
        patterns = [f"{names.TEXT}0", patterns[0]]
    for side, pattern in zip(SIDES, patterns, strict=True):
        named = layout.called(pattern)
        # A column such as "doc1" may only number the documents.
        prose = [each for each in named if not each.is_codes]
        layout.take(side, prose or (named if gold is None else []))
    if not layout.settled.isdisjoint(SIDES):  # Beside its partner, a vaguer name will do.
        for side in SIDES:
            layout.take_named(side, [*ROLE_NAMES[side], names.TEXT])
    elif needed or any(column.mostly(two_texts) for column in layout.free):
        layout.take_named("text", ROLE_NAMES["text"])
    words = [column for column in layout.free if _could_be_texts(column)]
    prose = [column for column in words if not column.is_tokens]
    if gold is not None and "text" not in layout.settled:
        for side in gold.frame.columns.intersection(SIDES):
            shares = {each: _share(each, gold.frame[side]) for each in words if each in layout.free}
            best = [each for each in shares if shares[each] == max(shares.values()) > 0.5]
            layout.take(side, best[:1])
    if layout.settled.isdisjoint(TEXTS):
        _guess_texts(layout, words if gold is None else prose)
        if not layout.texts and (needed or (len(prose) > 1 and gold is None)):
            found = (
                f"could be in {listed(words)}"
                if len(prose) > 1
                else f"are not among {listed(layout.columns)}"
            )
            layout.ask(f"the two texts {found}", *SIDES)
    elif (
        len(prose) > 1
        and layout.options.keys().isdisjoint(TEXTS)
        and any(each.is_codes for each in layout.texts)
    ):
        layout.ask(f"the two texts could be in {listed(layout.texts + prose)}", *SIDES)
    elif len(missing := set(SIDES) - layout.settled) == 1 and gold is None:
        layout.ask(f"the other text could be in {listed(words or layout.free)}", *missing)


def _could_be_texts(column: Column) -> bool:
    is_other = column.is_index or column.is_numeric or column.mostly(r"https?://\S*")
    return any(column.cells) and not is_other and not column.mostly(r"\[[-\d.,\s'\"]*\]")


def _guess_texts(layout: Layout, found: list[Column]) -> None:
    found = [
        column for column in found if not (column.is_tokens and mentions(column.name, names.NOTES))
    ]
    rest = [column for column in found if not column.could_be_ids]
    if len(rest) == 1:
        return layout.take("text", rest if rest[0].mostly(two_texts) else [])
    firsts, seconds = (layout.called(ROLE_NAMES[side][1]) for side in SIDES)
    is_short = r".{0,19}"
    for is_note in (
        lambda column: column.could_be_ids or mentions(column.name, names.NOTES),
        lambda column: column.is_tokens and not (column.is_varied and column in firsts + seconds),
        lambda column: column.mostly(is_short) and not column.is_varied,
        lambda column: (
            column.mostly(is_short) and firsts and seconds and column not in firsts + seconds
        ),
    ):
        kept = [column for column in found if not is_note(column)]
        found = kept if len(kept) >= 2 else found
    pairs = Column(list(map(" ".join, zip(*(column.cells for column in found), strict=False))))
    # Single words that come in a few pairs only are notes, such as a language and a domain.
    if len(found) == 2 and (pairs.is_varied or not all(column.is_tokens for column in found)):
        for side, column in zip(SIDES, sorted(found, key=seconds.__contains__), strict=True):
            layout.take(side, [column])


def _find_gold(layout: Layout) -> list[Column]:
    """Names at the surest level present are all candidates, and so is whatever rivals them."""
    free = [column for column in layout.free if not column.is_index]
    likely = [
        column
        for column in free
        if (not column.values or column.mostly(r"[-+−.,]*\d.*"))
        and not mentions(column.name, f"{INCIDENTAL}|{names.MODEL}|id")
    ]
    certain, sure, possible, weak = (
        [column for column in likely if is_called(column.name, pattern)]
        for pattern in (names.CERTAIN_GOLD, names.GOLD, names.LIKELY_GOLD, names.MAYBE_GOLD)
    )
    numeric = [column for column in likely if column.could_be_scores]
    if certain:
        found = [column for column in sure if column in certain + layout.called(names.SCORE)]
    elif sure:
        rated = [column for column in numeric if mentions(column.name, names.RATED)]
        found = sure + possible + [column for column in rated if not re.search(r"\d", column.name)]
    elif possible or weak:
        found = possible + weak + (numeric if weak else [])
    else:  # If these hold words, reading them will say so.
        found = layout.called(f"{names.SCORE}|(gold)?labels?")
        patterns = "|".join(pattern for role in TEXTS for pattern in ROLE_NAMES[role])
        is_named = any(
            is_called(each.name, patterns) or (each.name and layout.options.keys() & TEXTS)
            for each in layout.texts
        )
        if not (found or is_named):
            found = _guess_gold(layout, free, likely)
    found = list(dict.fromkeys(found))
    return [column for column in found if column.values or len(column.cells) >= HEAD_ROWS] or found


def _guess_gold(layout: Layout, free: list[Column], likely: list[Column]) -> list[Column]:
    found, first = [column for column in free if column.could_be_scores], layout.columns[0]
    if free == [first] and not layout.roles:
        return free
    if not found:  # A column that starts blank may hold scores further down.
        return [column for column in free if not column.values][:1]
    if found[0] is first and first.could_be_ids and layout.settled.isdisjoint(["id", "score"]):
        if len(found) > 1:
            found = found[1:]
        elif first.distinct_numbers and not set(first.cells) <= set("012345"):
            choices = f"{layout.spell(id=1)} or {layout.spell(score=1)}"
            layout.questions.append(f"{first} could hold ids or scores: pass {choices}")
    plausible = [column for column in found if column in likely]
    # Counts, such as a length, are no rivals to a column of fractions.
    return plausible if plausible in ([], [each for each in found if each.has_fractions]) else found


def _find_ids(layout: Layout, gold: Any) -> None:
    """Without a known name, the ids are in the one column that could hold them, or in the index."""
    scores = layout.called(ROLE_NAMES["score"][0])
    found = [column for column in layout.free if column not in scores and _may_name_pairs(column)]
    known = []
    if gold is not None:
        rest = [column for column in layout.free if not column.is_index]
        numeric = [column for column in rest if column.is_numeric]
        if (
            len(numeric) == 1
            and "score" not in layout.settled
            and (len(rest) == 1 or not numeric[0].counts_rows)
        ):
            scores += numeric  # That is the prediction, unless it only counts the rows.
        keys = [column for column in rest if column.is_varied and not column.has_fractions]
        known = [
            column
            for column in keys
            if column not in scores and _share(column, gold.frame["pair_id"]) > 0.5
        ]
        known = [column for column in known if column.distinct_numbers or not column.is_numeric]
        found = known or [column for column in found if column not in scores]
        gold_name = getattr(gold.roles.get("id"), "name", "")
        layout.take("id", [column for column in rest if column.name == gold_name != ""])
    *sure, vague = ROLE_NAMES["id"]
    layout.take_named("id", sure)
    if counters := layout.called(vague):  # Such a column may only count these rows.
        layout.take("id", list(dict.fromkeys(counters[:1] + known)))
    found = [column for column in found if mentions(column.name, "id")] or found
    if len(found) > 1 and (gold is None or layout.texts):
        found = []
    index = [column for column in layout.free if column.is_index and not column.is_plain_index]
    # Corpora drawn from several files may keep each pair's number within its own file.
    by_file = layout.called("file(name)?") and "id" not in layout.options and gold is None
    layout.id_is_inferred = "id" not in layout.settled or bool(by_file)
    layout.take("id", found or index)


def _may_name_pairs(column: Column) -> bool:
    of_one_text = re.search(r"\d", column.name) and not column.name.isdecimal()  # As "qid1" is.
    if column.is_index or of_one_text or mentions(column.name, INCIDENTAL):
        return False
    evident = column.position == 0 or column.counts_rows or mentions(column.name, "id")
    is_key = column.could_be_ids or (column.distinct_numbers and not column.name)  # As 1.0, 2.0...
    return bool(is_key and (evident or (column.name and not column.could_be_scores)))


def find_prediction(
    table: Table, levels: dict[Column, int], copies: list[Column], gold: Layout
) -> None:
    """`levels` is how many values each candidate has, and `copies` those that repeat the gold."""
    named, usual = table.called(names.PREDICTED), table.called(USUAL_PREDICTION)
    # In a copy of the gold table, its other columns are no predictions either.
    others = [each.name for each in gold.free if copies and each.name]
    found = [
        column
        for column in levels
        if column not in copies
        and (column in usual or column.name not in others)
        and (column in named or not mentions(column.name, "gold|human|true|truth"))
    ]
    if not found or set(copies) & set(named):
        cause = (
            f"{listed(copies)} repeats the gold"
            if copies
            else f"found no predictions in {listed(table.columns)}"
        )
        table.ask(cause, "score")

    def is_aside(column: Column) -> bool:
        """A name such as "ratio" may be a system's, unless another column is plainly one."""
        is_clear = not column.has_fractions or not set(usual).isdisjoint(found)
        return column.counts_rows or (is_clear and mentions(column.name, f"{INCIDENTAL}|id"))

    found = [column for column in found if column in named or not is_aside(column)] or found
    # A constant cannot rank the pairs, and a decision gives way to the score behind it.
    found = [column for column in found if column in named or levels[column] > 1] or found
    graded = [column for column in found if levels[column] > 2]
    if set(named) & set(graded) or (named and not graded):
        found = named
    elif graded and not graded[0].name and graded[0].has_fractions:
        found = [column for column in graded if column.has_fractions]  # The rest are confidences.
    elif graded:
        rivals = named if set(usual) & set(graded) else usual
        found = [column for column in found if column in graded + rivals]
    table.take("score", found)
    _check_decimal_commas(table)


def _share(column: Column, among: Any) -> float:
    """How much of this column is in one of the gold's?"""
    return among[among.isin(column.values)].nunique() / (len(set(column.values)) or 1)
