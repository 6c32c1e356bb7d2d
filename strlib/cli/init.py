"""`strlib init`: copy the notebooks out."""

from argparse import Namespace


def main(arguments: Namespace) -> None:
    from strlib.runner.copies import copy_out

    written, kept = copy_out(arguments.folder, not arguments.no_solutions, arguments.sample)
    print(f"Copied {len(written)} notebooks to {arguments.folder}")
    for path in kept:
        print(f"Kept your {path}")
