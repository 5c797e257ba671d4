import bz2
import gzip
import lzma
import random
import zlib

import pytest

from midmod.errors import InputError
from midmod.readers import compression
from midmod.readers.compression import CutOff, zstd

CONTENT = random.Random(0).randbytes(150_000).hex().encode()
every_codec = pytest.mark.parametrize("codec", [gzip, bz2, lzma, zstd])


def content_of(folder, packed):
    (folder / "file").write_bytes(packed)
    return b"".join(compression.decompressed_chunks(folder / "file"))


@every_codec
def test_all_members_are_read(tmp_path, codec):
    members = [codec.compress(part) for part in (CONTENT, b"", b"end")]
    assert content_of(tmp_path, b"".join(members) + bytes(512)) == CONTENT + b"end"


def test_text_that_only_starts_like_bzip2_is_plain(tmp_path):
    assert content_of(tmp_path, b"BZh9,name\n") == b"BZh9,name\n"


@every_codec
def test_cuts_and_damage_are_told_apart(tmp_path, codec):
    packed = codec.compress(CONTENT)
    with pytest.raises(CutOff):
        content_of(tmp_path, packed[:-3])
    with pytest.raises(InputError, match="is damaged"):
        content_of(tmp_path, packed + b"this is no second member")


def test_everything_before_a_cut_is_given(tmp_path):
    packed = gzip.compress(CONTENT)[:100_000]
    (tmp_path / "file").write_bytes(packed)
    given = []
    with pytest.raises(CutOff):
        given.extend(compression.decompressed_chunks(tmp_path / "file"))
    assert CONTENT.startswith(b"".join(given))
    assert len(b"".join(given)) >= len(zlib.decompressobj(31).decompress(packed)) - 8


def test_a_bomb_is_refused_at_the_limit(tmp_path):
    (tmp_path / "file").write_bytes(zstd.compress(bytes(2**24)) * 1000)
    given = 0
    with pytest.raises(InputError, match="500 times"):
        for chunk in compression.decompressed_chunks(tmp_path / "file"):
            given += len(chunk)
    assert given == compression.FREE_BYTES
