from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_every_field_and_constant_has_a_comment():
    lines = [
        (path.name, line)
        for path in (*ROOT.glob("msg/*.msg"), *ROOT.glob("srv/*.srv"))
        for line in path.read_text().splitlines()
        if line[:1].isalpha()
    ]
    assert lines
    assert [(name, line) for name, line in lines if not line.partition("#")[2].strip()] == []
