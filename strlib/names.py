"""Names as users type them: with settings, in lists, and as the names of folders."""

import ast
import re
import zlib
from collections.abc import Iterable, Mapping
from typing import Any

from strlib.errors import StrlibError

QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
CALL = re.compile(r"(.+?)\((\s*(?:\w+\s*=.*)?)\)", re.DOTALL)


def parse_call(text: str) -> tuple[str, dict[str, Any]]:
    """The name and the settings in `satlab(longest=3)`. Values are parsed, never executed."""
    if not (call := CALL.fullmatch(text.strip())):
        return text.strip(), {}
    try:
        node = ast.parse(f"f({call[2]})", mode="eval").body
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and not node.args:
            settings = {
                each.arg: ast.literal_eval(each.value) for each in node.keywords if each.arg
            }
            if len(settings) == len(node.keywords):
                return call[1].strip(), settings
    except (SyntaxError, ValueError, TypeError, RecursionError):
        pass
    raise StrlibError(
        f"cannot read the settings of {text}: give each once as name=value, "
        "with plain values and with texts in quotation marks"
    )


def as_call(name: str, settings: Mapping[str, object]) -> str:
    """The reverse of `parse_call`."""
    listing = ", ".join(f"{key}={value!r}" for key, value in settings.items())
    return f"{name}({listing})" if settings else name


def listed(items: str | Iterable[str]) -> list[str]:
    """The items of a list, or of a text in which commas outside brackets part them."""
    if not isinstance(items, str):
        return list(map(str, items))
    parts, depth = [""], 0
    for piece in re.findall(rf"(?<=[=,(\[ ])(?:{QUOTED})|.", items, re.DOTALL):
        depth += (piece == "(") - (piece == ")")
        if piece == "," and not depth:
            parts.append("")
        else:
            parts[-1] += piece
    return [part.strip() for part in parts if part.strip()]


def assignment(text: str) -> tuple[str, str] | None:
    """The two sides of `NAME=VALUE`. An equals sign in a system's settings or in a path is none."""
    found = re.fullmatch(r"([^=(/\\]+)=(.+)", text, re.DOTALL)
    return (found[1].strip(), found[2]) if found else None


def assignments(items: str | Iterable[str] | Mapping[str, Any]) -> dict[str, str]:
    """From a mapping, from a list of `NAME=VALUE`, or from the text `a=1;b=2`."""
    if isinstance(items, Mapping):
        return {name: str(value) for name, value in items.items()}
    mapping: dict[str, str] = {}
    for item in filter(
        None, re.split(r";(?=[^;=/\\]+=)", items) if isinstance(items, str) else items
    ):
        if not (sides := assignment(item)) or sides[0] in mapping:
            raise StrlibError(
                f"expected NAME=FOLDER or NAME=VALUE, with each name once; got {item!r}"
            )
        mapping[sides[0]] = sides[1]
    return mapping


def slug(name: str) -> str:
    """A name that is safe in paths, links and Markdown: its ASCII punctuation becomes hyphens."""
    return re.sub(r"[\x00-/:-@\[-`{-\x7f]+", "-", name).strip("-") or "pairs"


def shortened(name: str) -> str:
    """A file's name may have only so many bytes."""
    return name.encode(errors="replace")[:60].decode(errors="ignore")


def distinct_slugs(names: Iterable[str]) -> dict[str, str]:
    """A folder's name for each, distinct even where case is ignored. The first keeps its own."""
    folders: dict[str, str] = {}
    for name in dict.fromkeys(names):
        folder = shortened(slug(name))
        if folder != slug(name) or folder.casefold() in map(str.casefold, folders.values()):
            folder += f"-{zlib.crc32(name.encode(errors='replace')):08x}"
        folders[name] = folder
    return folders
