"""Macrocell files."""

from tools.fuzz._patterns import check_reader

SEEDS = [
    b"[M2] (golly 3.3)\n#R B3/S23\n#G 4\n#C a\n$$..*$...*$.***$\n4 0 1 0 1\n5 2 0 0 2\n",
    b"[M2]\n#R 345/2/4:T40,40\n#N a\n1 0 1 2 3\n2 1 0 0 1\n3 0 2 2 0\n4 3 0 0 0\n",
    b"[M2]\n#R LifeHistory\n1 1 2 3 4\n2 1 0 0 1\n",
]


def check(data: bytes) -> None:
    check_reader(data, "macrocell")
