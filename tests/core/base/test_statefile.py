import pytest

from vaultkit.core.base.errors import TooNew, VaultkitError
from vaultkit.core.base.statefile import Damaged, JsonFormat, parse_toml

NAMES = JsonFormat(
    3,
    lambda stored: list(stored["names"]),
    migrations={1: lambda old: {"name": old["n"]}, 2: lambda old: {"names": [old["name"]]}},
)


def test_a_file_is_written_with_its_format_and_read_back(tmp_path):
    path = tmp_path / "new" / "names.json"
    assert NAMES.read(path) is None
    NAMES.write(path, {"names": ["Zoë"]})
    assert path.read_bytes() == b'{"format": 3, "names": ["Zo\\u00eb"]}'
    assert NAMES.read(path) == ["Zoë"]


@pytest.mark.parametrize("text", ['{"format": 1, "n": "a"}', '{"format": 2, "name": "a"}'])
def test_an_older_format_passes_through_each_migration(text):
    assert NAMES.from_bytes(text.encode(), "names.json") == ["a"]


def test_a_newer_format_asks_for_an_upgrade():
    with pytest.raises(TooNew, match=r"names\.json has format 4, .* up to format 3\. Upgrade"):
        NAMES.from_bytes(b'{"format": 4}', "names.json")


@pytest.mark.parametrize(
    "data",
    [
        *(b"", b"\0" * 9, b"[]", b"[" * 100_000, b'{"names": []}', b'{"format": "3", "names": []}'),
        *(b'{"format": 3}', b'{"format": 3, "names": 7}', b'{"format": 1}'),
    ],
    ids=lambda data: repr(data[:20]),
)
def test_anything_else_is_damage(data):
    with pytest.raises(Damaged):
        NAMES.from_bytes(data, "names.json")


def test_toml_may_have_a_stray_byte_in_a_comment_but_not_in_a_value():
    assert parse_toml(b'# caf\xe9\nindex = "Map.md"\n', "a.toml", 1) == {"index": "Map.md"}
    with pytest.raises(VaultkitError, match=r"A value in a\.toml is not UTF-8"):
        parse_toml(b'index = "Caf\xe9.md"\n', "a.toml", 1)
