"""`strlib fit`: learn from files of pairs, and keep the model."""

import sys
from argparse import Namespace

from strlib import systems
from strlib.errors import StrlibError
from strlib.systems import saved


def main(arguments: Namespace) -> None:
    if not systems.is_built_in(arguments.system):
        raise StrlibError(f"only built-in systems can be saved, and {arguments.system} is not one")
    saved.check_destination(arguments.out.expanduser())  # Before the work, and not after it.
    train = systems.training_table(arguments.train, arguments.read_options)
    print(*train.attrs["read_notes"], sep="\n", file=sys.stderr)
    systems.fit(arguments.system, train, arguments.encoder, arguments.seed).save(arguments.out)
    print(f"Saved {arguments.system} as {arguments.out}", file=sys.stderr)
