"""The command line's grammar. It imports nothing heavy, so that `--help` is instant."""

import argparse
import os
import signal
import sys
from importlib import import_module
from pathlib import Path
from typing import NoReturn

from strlib import __version__
from strlib.errors import StrlibError
from strlib.names import listed
from strlib.registry import METRICS, SYSTEMS

SYSTEM_HELP = f"{', '.join(SYSTEMS)}, with any settings as in 'satlab(longest=3)'"
SYSTEM_HELP += "; your own as module:name; a saved model's file"
OPTIONS = {
    "text1": "column of the first texts, by name or number",
    "text2": "column of the second texts, by name or number",
    "text": "column that holds both texts, split by a line break or a tab",
    "score": "column of the scores, or 'none'",
    "id": "column of the pair ids, or 'none' to number the pairs",
    "language_column": "column of the languages, or 'none' to keep all the pairs together",
    "split_column": "column that says train, dev or test, or 'none' to keep all the pairs together",
    "header": "'yes' or 'no': whether the table starts with column names",
    "separator": "character between columns, or 'tab'",
    "quotes": "'csv' if quotation marks enclose cells, 'literal' if they are part of the text",
    "sheet": "sheet of a workbook, by name or number",
    "encoding": "encoding of a text file that is not UTF-8, such as cp1252 or utf-16",
}


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message} (see --help)\n")


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"expected a whole number from 1 up, not {text!r}")
    return int(text)


def build_parser() -> Parser:
    parser = Parser(prog="strlib", description="Study semantic textual relatedness.")
    parser.add_argument("--version", action="version", version=f"strlib {__version__}")
    commands = parser.add_subparsers(dest="command", required=True)

    run = commands.add_parser("run", help="run the notebooks on a corpus, and write a report")
    add = run.add_argument
    add("corpus", nargs="?", default="sample", help="sample (default), semrel, a file or a folder")
    add("--notebooks", nargs="+", action="extend", default=[], metavar="NAME",
        help="names, numbers, or your own files or folder (default: all)")  # fmt: skip
    add("--neural", action="store_true", help="also run the systems that need an encoder")
    add("--system", action="append", default=[], help=f"analyse it too; repeatable: {SYSTEM_HELP}")
    add("--submission", action="append", default=[], metavar="NAME=FOLDER",
        help="analyse a folder of pred_<language>.csv files too; repeatable")  # fmt: skip
    add("-p", nargs=2, action="append", default=[], dest="parameters", metavar=("NAME", "VALUE"),
        help="set a notebook parameter; repeatable")  # fmt: skip
    add("--jobs", type=positive, metavar="N", help="notebooks at once (default: one for each core)")
    add("--out", type=Path, metavar="DIR", help="default: runs/<corpus>")
    add("--force", action="store_true", help="run unchanged notebooks again")
    add("--dask", metavar="ADDRESS", help="send the notebooks to this Dask scheduler")

    score = commands.add_parser("score", help="score a file of pairs")
    add = score.add_argument
    add("file", type=Path)
    add("--system", help=f"{SYSTEM_HELP} (default: satlab, or cosine with --encoder)")
    add("--train", type=Path, action="append", default=[], metavar="FILE", help="repeatable")
    add("--intervals", action="store_true", help="add Low and High, where the system has them")
    add("-o", "--out", type=Path, help="a CSV file to write (default: standard output)")

    evaluate = commands.add_parser("evaluate", help="compare systems, or files of predictions")
    add = evaluate.add_argument
    add("corpus", help="semrel, sample, a folder, or a file with gold scores")
    add("systems", nargs="+", metavar="system",
        help=f"{SYSTEM_HELP}; a file of predictions; or NAME=FOLDER of such files")  # fmt: skip
    add("--split", help="train, dev or test (default: the last one with scores)")
    add("--baseline", metavar="NAME", help="compare with this system (default: with the best)")
    add("--metric", choices=METRICS, default="spearman")
    add("--seeds", type=positive, metavar="N", help="runs of each system that takes a seed")
    add("--figure", type=Path, metavar="FILE", help="also draw the comparison, as PNG and PDF")
    add("--json", action="store_true", help="print a list with an object for each row")
    add("--latex", type=Path, metavar="FILE", help="also write the table for a paper")
    add("--resamples", type=positive, default=10_000, metavar="N", help="default: %(default)s")

    fit = commands.add_parser("fit", help="learn from files of pairs, and save the model")
    add = fit.add_argument
    add("train", type=Path, nargs="+")
    add("--system", required=True, help="a built-in system that learns from labels or from texts")
    add("-o", "--out", type=Path, required=True, metavar="FILE", help="such as kin.model")

    init = commands.add_parser("init", help="copy the notebooks out, overwriting nothing")
    add = init.add_argument
    add("folder", type=Path)
    add("--no-solutions", action="store_true", help="leave out the exercises' solutions")
    add("--sample", action="store_true", help="set them to the offline sample, without outputs")

    for command in (run, score, evaluate, fit):
        add = command.add_argument
        add("--encoder", metavar="NAME", help="a model's name or folder")
        if command is not run:
            add("--seed", type=int, help="default: 0")
        reading = command.add_argument_group("for a file of pairs that is ambiguous")
        for name, description in OPTIONS.items():
            reading.add_argument(f"--{name.replace('_', '-')}", help=description)
    for command in (run, evaluate):
        add = command.add_argument
        add("--languages", type=listed, action="extend", default=[], metavar="eng,amh")
        reading = command.add_argument_group("the same, for a file of predictions")
        for name in OPTIONS:
            reading.add_argument(f"--pred-{name.replace('_', '-')}", metavar=name.upper())
    return parser


def main(argv: list[str] | None = None) -> int:
    if argv is None and sys.getfilesystemencoding() == "ascii" and not sys.flags.ignore_environment:
        # Start again in UTF-8 mode, or a file with a name such as "café" could not reach a kernel.
        os.execve(
            sys.executable, [sys.executable, *sys.orig_argv[1:]], os.environ | {"PYTHONUTF8": "1"}
        )
    if argv is None:
        # As an exception, it lets scratch files be removed on the way out.
        signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    arguments = build_parser().parse_args(argv)
    # Output is UTF-8 with plain line ends, whatever the locale or the platform.
    sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape", newline="\n")  # type: ignore[union-attr]
    try:
        from strlib.reading.options import COMMAND_LINE, Options

        given = vars(arguments).items()
        arguments.read_options = Options(
            {name: value for name, value in given if name.removeprefix("pred_") in OPTIONS},
            COMMAND_LINE,
        )
        status = import_module(f"strlib.cli.{arguments.command}").main(arguments)
        sys.stdout.flush()
        return status or 0
    except BrokenPipeError:  # As in `| head`. Without this, Python would fail again as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except (StrlibError, OSError) as error:
        print("strlib:", *str(error).splitlines(), file=sys.stderr)
        return 1
    except MemoryError:
        print("strlib: this needs more memory than there is", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("strlib: interrupted", file=sys.stderr)
        return 130
