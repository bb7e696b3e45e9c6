import pytest

from farm.core.errors import InputError
from farm.core.text import decode

WIDE = [f"utf-{bits}{order}" for bits in (16, 32) for order in ("", "-le", "-be")]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", *WIDE])
@pytest.mark.parametrize("name", ["plain", "é", "5°", "größe_ÄÖÜ", "a–b “x” €"])
def test_a_short_file_is_not_guessed_wrongly(encoding, name):
    assert decode(f"id,x,y\r\n{name},1,2\r".encode(encoding), "file") == f"id,x,y\n{name},1,2\n"


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_an_accent_at_the_end_of_a_long_file_counts(encoding):
    text = "1,2\n" * 500_000 + "café\n"

    assert decode(text.encode(encoding), "file").endswith("café\n")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-16-be"])
def test_the_end_mark_of_dos_is_dropped(encoding):
    assert decode("x,y\n1,2\n\x1a".encode(encoding), "file") == "x,y\n1,2\n"


def test_letters_that_are_lost_are_reported(caplog):
    assert decode(b"\xef\xbb\xbfcaf\xe9", "roads.csv") == "caf\ufffd"
    assert "roads.csv: Some letters" in caplog.text


def test_a_binary_file_is_refused():
    with pytest.raises(InputError, match="not a text file"):
        decode(bytes(range(256)), "file")
