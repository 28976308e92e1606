import pytest

from mhng_ros import InputError
from mhng_ros.config_files import read_edges, read_yaml


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "grid:\n  mec: [true]\ngrid:\n  seed: [1]\n",
            "line 3: the key `grid` is already on line 1",
        ),
        ("grid:\n  mec: [true]\n  'mec': [false]\n", "line 3: the key `mec` is already on line 2"),
        ("joints:\n- {low: 1, low: 2}\n", "line 2: the key `low` is already on line 2"),
    ],
)
def test_a_duplicate_yaml_key_is_refused_with_both_lines(text, message, tmp_path):
    (tmp_path / "file.yaml").write_text(text)
    with pytest.raises(InputError, match=f"file.yaml, {message}"):
        read_yaml(tmp_path / "file.yaml")


def test_a_merged_yaml_key_may_be_overridden(tmp_path):
    (tmp_path / "file.yaml").write_text("a: &base {x: 1, y: 2}\nb: {<<: *base, x: 3}\n")
    assert read_yaml(tmp_path / "file.yaml")["b"] == {"x": 3, "y": 2}


@pytest.mark.parametrize(
    "content",
    [
        b"a b\nb c",
        b"\xef\xbb\xbfa,b\r\n\r\nb,c\r\n",
        b'"a";"b"\n"b";"c"\n;\n',
        b"# my lab\n a\tb # neighbours\nb , c,\n",
    ],
)
def test_an_edge_list_reads_the_same_however_it_was_saved(content, tmp_path):
    (tmp_path / "edges.txt").write_bytes(content)
    assert read_edges(tmp_path / "edges.txt") == (("a", "b"), ("b", "c"))


def test_a_line_that_is_not_an_edge_is_named(tmp_path):
    (tmp_path / "edges.txt").write_text("a b\na b c\n")
    with pytest.raises(InputError, match="line 2: expected two agent names"):
        read_edges(tmp_path / "edges.txt")


def test_names_with_spaces_are_separated_by_commas(tmp_path):
    (tmp_path / "edges.csv").write_text('"Robot A", Robot B\nRobot B\tRobot C\n')
    assert read_edges(tmp_path / "edges.csv") == (("Robot A", "Robot B"), ("Robot B", "Robot C"))
