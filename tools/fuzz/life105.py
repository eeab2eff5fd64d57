"""Life 1.05 files. They are written back as Life 1.06."""

from tools.fuzz._patterns import check_reader

SEEDS = [
    b"#Life 1.05\n#D Name: a\n#D b\n#R 125/36\n#P -1 -1\n*.\n\n.*\n#P 4 0\n*\n",
    b"#N\n#P\n.*\n#P 9223372036854775800 -5\n***\n",
]


def check(data: bytes) -> None:
    check_reader(data, "life106")
