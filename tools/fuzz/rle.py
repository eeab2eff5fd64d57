"""RLE files."""

from tools.fuzz._patterns import check_reader

SEEDS = [
    b"#CXRLE Pos=-5,7 Gen=12\n#N a\n#O b\nx = 3, y = 3, rule = B3/S23:T40,40\nbo$2bo$3o!\nc",
    b"#r 23/36\n#P -1 9223372036854775800\n#C c\nx=0,y=0\nxoy2$\n#C d\n18446744073709551b3o!",
    b"x = 3, y = 3, rule = 345/2/256\r\n.A$2pA$3yO!\r\n",
    b"x = 5, y = 1, rule = LifeHistory:K9*,8 ABCDE!",
]


def check(data: bytes) -> None:
    check_reader(data, "rle")
