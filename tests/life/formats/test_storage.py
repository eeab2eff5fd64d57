import errno
import gzip
import io
import os
import tarfile
import tracemalloc

import pytest

from cellsim import LimitError, PatternError
from cellsim.life.formats import detect, read_file, storage
from cellsim.life.pattern import Pattern

GLIDER = Pattern.named("glider")
TEXTS = [
    "#N Café\nx = 3, y = 3\nbo$2bo$\n3o!\n",
    "!Name: Café\n.O\n..O\nOOO\n",
    "#Life 1.05\n#D Name: Café\n#P 0 0\n.*\n..*\n***\n",
    "#Life 1.06\n#D Name: Café\n1 0\n2 1\n0 2\n1 2\n2 2\n",
]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_content_tells_the_format_encoding_and_gzip(tmp_path, encoding, newline):
    path = tmp_path / "misnamed.mc"
    for text in TEXTS:
        data = text.replace("\n", newline).encode(encoding)
        for content in (data, gzip.compress(data), gzip.compress(gzip.compress(data))):
            path.write_bytes(content)
            for pattern in (Pattern.load(path), Pattern.parse(content)):
                assert (pattern, pattern.name) == (GLIDER, "Café")


@pytest.mark.parametrize("packed", ["", ".gz"])
@pytest.mark.parametrize(
    ("suffix", "format_name"),
    [(".rle", "rle"), (".cells", "plaintext"), (".LIF", "life106"), (".mc", "macrocell")],
)
def test_the_suffix_picks_the_format(tmp_path, suffix, format_name, packed):
    path = tmp_path / f"glider.v2{suffix}{packed}"
    GLIDER.save(str(path))
    assert detect(*read_file(path)) == format_name
    assert path.read_bytes().startswith(b"\x1f\x8b") == bool(packed)
    assert Pattern.load(path) == GLIDER


@pytest.mark.parametrize("name", ["glider", "glider.png", "glider.gz"])
def test_an_unknown_suffix_is_refused(tmp_path, name):
    with pytest.raises(PatternError, match=r"\.rle, \.cells"):
        GLIDER.save(tmp_path / name)
    assert not list(tmp_path.iterdir())


def test_errors_name_the_file(tmp_path):
    path = tmp_path / "bad.rle"
    with pytest.raises(FileNotFoundError, match=r"bad\.rle"):
        Pattern.load(path)
    path.write_text("x = 1, y = 1\n?")
    with pytest.raises(PatternError, match=r"bad\.rle, line 2"):
        Pattern.load(path)
    with pytest.raises(PatternError, match=r"Pattern\.load"):
        Pattern.parse(path)


def test_archives_are_refused_by_name():
    tarred = io.BytesIO()
    with tarfile.open(fileobj=tarred, mode="w:gz") as archive:
        archive.addfile(tarfile.TarInfo("glider.rle"))
    with pytest.raises(PatternError, match="a tar archive"):
        Pattern.parse(tarred.getvalue())


def test_a_gzip_cut_anywhere_is_an_error_with_its_place():
    data = gzip.compress(TEXTS[3].encode())
    for size in range(2, len(data)):
        with pytest.raises(PatternError, match=f"cut off at byte {size}, in line"):
            Pattern.parse(data[:size])


def test_a_gzip_with_a_wrong_checksum_is_an_error():
    data = bytearray(gzip.compress(TEXTS[0].encode()))
    data[-6] ^= 1
    with pytest.raises(PatternError, match="damaged"):
        Pattern.parse(data)


def test_a_long_gzip_within_the_limit_is_read_whole():
    data = gzip.compress(b" " * (1 << 20)) * 17 + gzip.compress(b"bo$2bo$3o!")
    assert Pattern.parse(data) == GLIDER


def test_too_large_a_file_is_refused_without_taking_the_memory(tmp_path):
    bomb, sparse = tmp_path / "bomb.rle.gz", tmp_path / "sparse.rle"
    bomb.write_bytes(gzip.compress(b"o" * (1 << 20)) * 1000)
    sparse.touch()
    os.truncate(sparse, storage.MOST_BYTES + 1)
    tracemalloc.start()
    try:
        for path in (bomb, sparse):
            with pytest.raises(LimitError, match="limit of 128 MiB"):
                Pattern.load(path)
        assert tracemalloc.get_traced_memory()[1] < 32 << 20
    finally:
        tracemalloc.stop()


def test_a_file_over_the_limit_is_not_saved(tmp_path, monkeypatch):
    monkeypatch.setattr(storage, "MOST_BYTES", 20)
    with pytest.raises(LimitError, match="limit"):
        GLIDER.save(tmp_path / "glider.rle.gz")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["a.rle", "a.cells", "a.lif", "a.mc", "a.rle.gz"])
def test_a_full_disk_leaves_the_old_file(tmp_path, name):
    resource = pytest.importorskip("resource")
    path = tmp_path / name
    path.write_text("old")
    # A limit on file size makes the write fail part of the way through, as a full disk does.
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    with pytest.raises(OSError, match=name) as raised:
        resource.setrlimit(resource.RLIMIT_FSIZE, (10, limits[1]))
        try:
            GLIDER.save(path)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert raised.value.errno == errno.EFBIG
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]
