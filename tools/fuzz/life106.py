"""Life 1.06 files."""

from tools.fuzz._patterns import check_reader

SEEDS = [
    b"#Life 1.06\n#D Name: a\n#R B36/S23:T9,9\n1 0\n-2 1\n",
    b"+1,\t0\n\n-9223372036854775808 1 #c\n",
]


def check(data: bytes) -> None:
    check_reader(data, "life106")
