"""Compare cellsim with bgolly.

python -m tools.corpus FOLDER...     every file in the folders
python -m tools.corpus --random 20   so many random rules of each family, on each kind of edge
"""

import argparse
import shutil
import sys
from collections import Counter
from itertools import chain
from pathlib import Path

from tools.corpus.checks import check_folder, check_random_rules


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folders", nargs="*", type=Path, metavar="FOLDER")
    parser.add_argument("--steps", type=int, default=64, help="generations to run each file")
    parser.add_argument("--random", type=int, default=0, metavar="N")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--verbose", action="store_true", help="list refusals too")
    args = parser.parse_args()
    if not shutil.which("bgolly"):
        parser.error("bgolly is not installed; it is in Debian's golly package")
    for folder in args.folders:
        if not folder.is_dir():
            parser.error(f"{folder} is not a folder")

    totals: Counter[str] = Counter()
    checks = [check_folder(folder, args.steps) for folder in args.folders]
    for subject, verdict, detail in chain(*checks, check_random_rules(args.random, args.seed)):
        totals[verdict] += 1
        if verdict == "FAILED" or (detail and args.verbose):
            print(f"{verdict}  {subject}: {detail}", flush=True)
    if not totals:
        parser.error("there is nothing to check; give a folder of patterns, or --random")
    for verdict, count in totals.most_common():
        print(f"{count:6}  {verdict}")
    return int("FAILED" in totals)


if __name__ == "__main__":
    sys.exit(main())
