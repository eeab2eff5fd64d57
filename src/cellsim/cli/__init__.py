"""The `cellsim` command. Each subcommand is a module with `configure(parser)` and `run(args)`."""

import argparse
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

from cellsim import __version__
from cellsim._support.signals import termination_as_ctrl_c
from cellsim._support.text import printable
from cellsim.errors import CellsimError

COMMANDS = {
    "life": "run a pattern under a Life-like rule",
    "island": "run the island ecosystem",
    "sweep": "run the island for every combination of some settings",
}
BAD_INPUT = 2
INTERRUPTED = 130
PIPE_CLOSED = 141
_LINES = "\n"


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(BAD_INPUT, f"cellsim: error: {printable(message)} (see {self.prog} --help)\n")


def _run(argv: Sequence[str]) -> int:
    parser = _Parser(prog="cellsim", description="Fast, exact grid simulations.")
    parser.add_argument("--version", action="version", version=f"cellsim {__version__}")
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        subparser = subparsers.add_parser(name, help=summary, description=summary)
        # Only the chosen command is imported, so that it starts quickly.
        if name in argv[:1]:
            command = import_module(f"cellsim.cli.{name}")
            command.configure(subparser)
            subparser.set_defaults(run=command.run)
    args = parser.parse_args(argv)
    status: int = args.run(args)
    sys.stdout.flush()
    return status


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command line, and return its exit status."""
    try:
        with termination_as_ctrl_c():
            return _run(sys.argv[1:] if argv is None else argv)
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:
        # Python flushes standard output again at exit, and would complain of the closed pipe.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return PIPE_CLOSED
    except CellsimError as error:
        message = str(error)
    except OSError as error:
        message = f"{error.filename}: {error.strerror}" if error.filename else str(error)
    except MemoryError:
        message = "out of memory; try a smaller size"
    print(f"cellsim: error: {printable(message, keep=_LINES)}", file=sys.stderr)
    return BAD_INPUT
