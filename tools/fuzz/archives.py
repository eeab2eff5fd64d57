"""Zip files."""

import io
import zipfile

from tools.fuzz._patterns import check_reader

_RULE = "@RULE A\n@TABLE\nn_states:3\nneighborhood:vonNeumann\nsymmetries:none\n100002\n"


def _zipped(compression: int, members: dict[str, str]) -> bytes:
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for name, text in members.items():
            archive.writestr(zipfile.ZipInfo(name), text, compression)
    return data.getvalue()


SEEDS = [
    _zipped(zipfile.ZIP_STORED, {"a.rle": "3o!", "b/": "", "c.lua": "--"}),
    _zipped(zipfile.ZIP_DEFLATED, {"é": "x = 1, y = 1, rule = A\nB!", "A.rule": _RULE}),
]


def check(data: bytes) -> None:
    check_reader(data, "rle")
