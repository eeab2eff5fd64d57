"""Fuzz one reader with atheris: python -m tools.fuzz TARGET --seconds 180."""

import argparse
import pkgutil
import sys
from importlib import import_module
from pathlib import Path

import atheris

HERE = Path(__file__).parent
TARGETS = [module.name for module in pkgutil.iter_modules([str(HERE)]) if module.name[0] != "_"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("target", choices=TARGETS)
    parser.add_argument("--seconds", type=int, default=180)
    args = parser.parse_args()

    with atheris.instrument_imports(include=["cellsim"]):
        target = import_module(f"tools.fuzz.{args.target}")
        corpus = HERE.parents[1] / "build" / "fuzz" / args.target
        corpus.mkdir(parents=True, exist_ok=True)
        for index, seed in enumerate(target.SEEDS):
            (corpus / f"seed-{index}").write_bytes(seed)
            # Also loads, while instrumentation is on, whatever the reader imports late.
            target.check(seed)

    options = [f"-max_total_time={args.seconds}", "-timeout=10", f"-artifact_prefix={corpus}-"]
    atheris.Setup([sys.argv[0], str(corpus), *options], target.check)
    atheris.Fuzz()


main()
