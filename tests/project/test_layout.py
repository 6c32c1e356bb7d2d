"""Imports flow one way."""

import ast

from strlib.files import PACKAGE

ORDER = """errors registry names files progress compiled utf8 texts reading corpora sharing ngrams
stats neural systems evaluation analyses plots study runner cli""".split()  # noqa: SIM905
EXCEPTIONS = {("evaluation", "plots")}  # `Results.plot` imports them when called, as pandas does.


def imports(path):
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.ImportFrom | ast.Import):
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            yield from ((prefix + alias.name).split(".") for alias in node.names)


def test_no_part_imports_a_later_one():
    backwards = set()
    for path in PACKAGE.rglob("*.py"):
        part = path.relative_to(PACKAGE).parts[0].removesuffix(".py")
        for top, *names in imports(path) if not part.startswith("__") else []:
            used = names[0] if top == "strlib" and names else "__itself__"
            if not used.startswith("__") and ORDER.index(used) > ORDER.index(part):
                backwards.add((part, used))
    assert backwards == EXCEPTIONS


def test_no_two_files_import_each_other():
    files = {
        ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts): path
        for path in PACKAGE.rglob("*.py")
    }
    edges = {
        (name, used)
        for name, path in files.items()
        for parts in imports(path)
        for used in (".".join(parts), ".".join(parts[:-1]))
        if used in files and used != name
    }
    assert len(edges) > 100
    assert {edge for edge in edges if edge[::-1] in edges} == set()
