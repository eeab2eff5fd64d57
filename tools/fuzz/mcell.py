"""MCell files."""

from tools.fuzz._patterns import check_reader

SEEDS = [
    b"#MCell 4.20\n#GAME Generations\n#RULE 2/3/60\n#BOARD 20x9\n#WRAP 1\n#D a\n#L B$\n#L aA2.bB\n",
    b"#MCell 2.0\r\n#GAME Rules table\r\n#GOLLY WireWorld\r\n#RULE 1,0,\r\n#L 3CBA2$C\r\n",
    b"#MCell\n#GAME Larger than Life\n#RULE R2,C0,M1,S3..5,B3..4,NM\n#L 9223372036854775800.A",
]


def check(data: bytes) -> None:
    check_reader(data, "rle")
