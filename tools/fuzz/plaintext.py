"""Plaintext files, and the encodings and gzip that every format shares."""

import gzip

from tools.fuzz._patterns import check_reader

SEEDS = [
    b"!Name: a\n! b\n\n.O\n..*\n\nOOO\n",
    b"#C a\n  . O\n  O O\n!end",
    "!Name: é\r\n.O\r\n".encode("utf-16"),
    gzip.compress(b"!a\n.O\n", mtime=0),
]


def check(data: bytes) -> None:
    check_reader(data, "plaintext")
