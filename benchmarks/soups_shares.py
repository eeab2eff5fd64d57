"""What a million soups leave, beside Catagolue's shares."""

from benchmarks.report import Section, table
from cellsim import search
from cellsim.life.analysis.census import rows_of

SOUPS, ROOT = 1_000_000, "k_cellsim"
# In per cent, of all the objects from 16×16 soups of Life with no symmetry.
CATAGOLUE = {
    "block": 30.887,
    "blinker": 28.685,
    "beehive": 16.368,
    "glider": 8.791,
    "loaf": 4.829,
    "boat": 4.457,
    "ship": 3.076,
}


def measure() -> list[Section]:
    census = search(SOUPS, ROOT)
    ours = {name: (count, share) for _, name, count, share, _ in rows_of(census)}
    rows = [
        [name, f"{ours[name][0]:,}", f"{ours[name][1]:.3%}", f"{theirs:.3f}%"]
        for name, theirs in CATAGOLUE.items()
    ]
    lifespan, seed = census.longest[0]
    method = (
        f"`cellsim search --soups {SOUPS} --root {ROOT}` found {census.counts.total():,} "
        f"objects of {len(census.counts):,} kinds, and "
        f"left {census.counts['unsettled']} soups unsettled. The longest life was {lifespan:,} "
        f"generations, from `{seed}`."
    )
    details = table(["Object", "Count", "Share", "Catagolue's share"], rows)
    return [Section("What a million soups leave", method, details=details)]


if __name__ == "__main__":
    print(measure()[0].markdown())
