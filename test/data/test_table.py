"""The observation table gives one result however it was saved, or one clear message."""

import csv
import io
import zipfile

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mhng_ros import limits
from mhng_ros.data.table import read_table, write_table
from mhng_ros.errors import InputError

CLEAN = """\
scene,agent,attended,split,sentence,label_color,action_0,color_0,color_1
007,b,1,train,,red,0.5,1.25,2
007,a,0,train,,blue,,0.1,-3
007,a,1,train,つかむ красный,red,0.75,1.5,2
x,a,1,test,,NA,1e-3,0.30000000000000004,4
x,b,1,test,,,2.5,,
"""
ROWS = list(csv.reader(io.StringIO(CLEAN)))


@pytest.fixture
def read_text(tmp_path):
    def write_and_read(text):
        path = tmp_path / "scenes.csv"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_table(path)

    return write_and_read


def format_csv(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def use_decimal_commas(rows):
    return [[cell.replace(".", ",") for cell in row] for row in rows]


def assert_same_rows(table, other):
    pd.testing.assert_frame_equal(table.frame, other.frame, check_exact=True)


def test_a_clean_table(read_text):
    table = read_text(CLEAN)
    assert table.scenes == ["007", "x"]
    assert table.is_test.tolist() == [False, True]
    assert table.dimensions == {"action": 1, "color": 2}
    assert list(table.views) == ["a", "b"]
    a = table.get_view("a")
    assert a.observations.scene_of_row.tolist() == [0, 0, 1]
    assert a.observations.attended.tolist() == [1, 2]
    assert a.observations.features["color"].tolist() == [[0.1, -3], [1.5, 2], [0.1 + 0.2, 4]]
    np.testing.assert_array_equal(a.observations.features["action"], [[np.nan], [0.75], [0.001]])
    assert a.sentences == [("つかむ", "красный"), ()]
    assert a.labels["color"].tolist() == ["red", "NA"]
    assert np.isnan(table.get_view("b").observations.features["color"][1]).all()


def test_every_agent_sees_a_table_that_names_none(read_text):
    table = read_text("scene,size_0\n1,2\n2,3\n")
    assert table.get_view("anyone") is table.views[""]
    assert not table.is_test.any()


def test_an_agent_with_no_rows_is_named(read_text):
    with pytest.raises(InputError, match="no rows for c, only for a, b"):
        read_text(CLEAN).get_view("c")


def test_rows_of_a_scene_need_not_be_adjacent(read_text):
    view = read_text("scene,attended,size_0\n1,0,5\n2,1,6\n1,1,7\n").views[""]
    assert view.observations.features["size"][view.observations.attended, 0].tolist() == [7, 6]


DIALECTS = {
    "semicolons and decimal commas": format_csv(use_decimal_commas(ROWS), delimiter=";"),
    "semicolons and decimal points": format_csv(ROWS, delimiter=";"),
    "tabs": format_csv(ROWS, delimiter="\t"),
    "tabs and decimal commas": format_csv(use_decimal_commas(ROWS), delimiter="\t"),
    "quoted decimal commas": format_csv(use_decimal_commas(ROWS)),
    "everything quoted": format_csv(ROWS, quoting=csv.QUOTE_ALL),
    "a BOM": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no final newline": CLEAN.rstrip(),
    "capitals in the header": format_csv([[name.upper() for name in ROWS[0]], *ROWS[1:]]),
    "spaces in the header": format_csv([[name.replace("_", " ") for name in ROWS[0]], *ROWS[1:]]),
    "padding": format_csv([[f" {cell} " for cell in row] for row in ROWS]),
    "empty rows": "\n" + CLEAN.replace("\n", "\n\n,,,,,,,,\n"),
    "a title": "Scenes of 3 May, by scene and agent\n,,,\n" + CLEAN,
    "a title with a stray quote": '"Scenes seen on a 30 cm table\n' + CLEAN,
    "Excel's separator hint": "sep=;\n" + format_csv(ROWS, delimiter=";"),
    "columns in another order": format_csv([row[::-1] for row in ROWS]),
    "a pandas index": format_csv(
        [["Unnamed: 0", *ROWS[0]], *([i, *row] for i, row in enumerate(ROWS[1:]))]
    ),
    "pandas' empty columns": format_csv([[*ROWS[0], "Unnamed: 9", "Unnamed: 10"], *ROWS[1:]]),
    "pandas' index levels": format_csv(
        [["level_0", "level_1", *ROWS[0]], *(["day", i, *row] for i, row in enumerate(ROWS[1:]))]
    ),
    "features numbered from 1": CLEAN.replace("color_1", "color_2").replace("_0", "_1"),
    "empty columns": format_csv([["", *row, "", ""] for row in ROWS]),
    "trailing separators": format_csv([ROWS[0], *([*row, ""] for row in ROWS[1:])]),
    "a column of notes": format_csv([[*ROWS[0], "notes"], *([*row, "a, b"] for row in ROWS[1:])]),
    "TRUE and FALSE": CLEAN.replace(",1,t", ",TRUE,t").replace(",0,t", ",FALSE,t"),
    "capitalised splits": CLEAN.replace("train", "Train").replace("test", "TEST"),
    "only test scenes marked": CLEAN.replace("train", ""),
    "NA and NaN for unobserved": CLEAN.replace("2.5,,", "2.5,NA,NaN"),
    "a typographic minus": CLEAN.replace("-3", "\N{MINUS SIGN}3"),
    "the sentence on each row": CLEAN.replace("train,,blue", "train,つかむ  красный,blue"),
    "decomposed letters": CLEAN.replace("й", "и\N{COMBINING BREVE}"),
}


@pytest.mark.parametrize("form", DIALECTS)
def test_a_table_as_people_save_it(read_text, form):
    assert_same_rows(read_text(DIALECTS[form]), read_text(CLEAN))


FAULTS = [
    (CLEAN.replace("1.5,2", "1.5,"), "line 4: color_1 is empty or NaN"),
    (CLEAN.replace("1.5,2", "nan,2"), "line 4: color_0 is empty or NaN"),
    ("scene,n_1,n_2\n1,1,2\n2,1,\n", "line 3: n_2 is empty or NaN"),
    ("scene,agent,n_0,n_1\n1,a,1,2\n1,b,,2\n", "line 3: n_0 is empty or NaN"),
    ("scene,n_2,n_3\n1,1,2\n", "`n_3` but no `n_1`"),
    (CLEAN.replace("1.5,2", "inf,2"), "line 4: color_0 is inf"),
    (CLEAN.replace("1.5,2", "1e300,2"), r"line 4: color_0 is 1e\+300"),
    (CLEAN.replace("1.5,2", "1.5 cm,2"), "line 4: color_0 is '1.5 cm'"),
    ("title\n\n" + CLEAN.replace("0.75", "?"), "line 6: action_0 is '\\?'"),
    (CLEAN.replace("1.5,2", '"1,500",2'), "line 4: color_0 is '1,500'.*decimals or thousands"),
    ("scene;n_0\n1;987\n2;1.234\n", "line 3: n_0 is '1.234'.*decimals or thousands"),
    (CLEAN.replace("0.5,1.25,2", "0,5,1,25,2"), "line 2: more cells"),
    (CLEAN.replace("1.5,2", "1,5,2"), "line 4: more cells"),
    (CLEAN.replace("0.75,1.5,2", "0,75,1,5,2"), "line 4: more cells"),
    (CLEAN.replace("007,a,0", "007,a,1"), "line 4: scene 007 has two attended objects for a"),
    (CLEAN.replace("x,b,1", "x,b,0"), "line 6: scene x has no attended object for b"),
    (CLEAN.replace("x,b,1", "x,b,2"), "line 6: `attended` must be 1 or 0"),
    (CLEAN.replace("x,b,1", "y,b,1"), "line 5: scene x has no row for b"),
    (CLEAN.replace("x,b,1", ",b,1"), "line 6: `scene` is empty"),
    (CLEAN.replace("x,b,1", "x,,1"), "line 6: `agent` is empty"),
    (CLEAN.replace("x,b,1,test", "x,b,1,train"), "scene x has two splits"),
    (CLEAN.replace("test", "valid"), "line 5: `split` must be train or test, not 'valid'"),
    (CLEAN.replace("train,,blue", "train,up,blue"), "scene 007 has two sentences"),
    ("scene,split,n_0\n1,train,1\n2,,1\n3,test,1\n", "line 3: scene 2 has no split"),
    ("scene,n_0\n1,1\n1,2\n", "line 3: scene 1 has several rows"),
    ("scene,n_0\n1,1\nmeasured in May\n", "line 3: scene measured in May has no features"),
    (CLEAN.replace("split", "splitt"), "`splitt` meant to be `split`"),
    (CLEAN.replace("color_1", "color_2"), "`color_2` but no `color_1`"),
    (CLEAN.replace("color_1", "Color_0"), "2 columns are named `color_0`"),
    ("scene,label\n1,red\n", "no feature columns"),
    ("scene,n_0\n", "no rows"),
    ("id,n_0\n1,2\n", "found no header"),
    ("", "found no header"),
    (CLEAN.encode("utf-16"), "not UTF-8"),
    ('scene,n_0\n"1,2\n', "line 2: a quote is never closed"),
]


@pytest.mark.parametrize(("text", "message"), FAULTS, ids=[message for _, message in FAULTS])
def test_a_fault_is_named_with_its_file_and_line(read_text, text, message):
    with pytest.raises(InputError, match=f"scenes.csv.*{message}"):
        read_text(text)


def test_a_long_table_may_format_one_late_number_differently(read_text):
    # pandas reads these 2,000 rows of 1,000 columns in several blocks.
    header = ";".join(["scene", *(f"size_{i}" for i in range(1000))])
    rows = [f"{scene};1,234" + ";0" * 999 for scene in range(2000)]
    rows[-1] = rows[-1].replace("1,234", "\N{MINUS SIGN}1,5")
    assert read_text("\n".join([header, *rows])).frame["size_0"].tolist() == [1.234] * 1999 + [-1.5]


def test_true_and_false_are_features_even_beside_empty_cells(read_text):
    table = read_text("scene,size_0,lit_0\n1,2,TRUE\n2,3,\n3,4,FALSE\n")
    np.testing.assert_array_equal(table.frame["lit_0"], [1, np.nan, 0])


def test_a_missing_file_and_a_directory(tmp_path):
    for path in (tmp_path / "absent.csv", tmp_path):
        with pytest.raises(InputError, match="Cannot read"):
            read_table(path)


@pytest.mark.parametrize(
    "limit", ["MAX_ROWS", "MAX_TABLE_BYTES", "MAX_MODALITIES", "MAX_DIMENSIONS", "MAX_AGENTS"]
)
def test_a_table_above_a_limit_is_refused(read_text, monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 1)
    with pytest.raises(InputError, match="limit of"):
        read_text(CLEAN)


def test_an_unknown_column_is_ignored_with_a_warning(read_text, caplog):
    assert read_text("scene,weight,n_0\n1,2,3\n").dimensions == {"n": 1}
    assert "ignoring the columns weight" in caplog.text


def test_a_data_frame_gives_the_same_table_and_is_not_modified(read_text):
    frame = pd.DataFrame(ROWS[1:], columns=ROWS[0]).replace("", None)
    frame = frame.astype({"attended": int, "action_0": float, "color_0": float})
    frame["attended"] = frame["attended"].astype(bool)
    before = frame.copy()
    assert_same_rows(read_table(frame), read_text(CLEAN))
    pd.testing.assert_frame_equal(frame, before)


def test_arrays_are_one_object_a_scene():
    table = read_table({"size": [1, 2, 3], "color": np.eye(3)})
    assert table.dimensions == {"color": 3, "size": 1}
    assert table.views[""].observations.features["size"].tolist() == [[1], [2], [3]]


def test_arrays_may_hold_any_column_and_one_alone_is_a_modality(read_text):
    columns = {"scene": ["x", "y"], "Split": ["train", "test"], "label_size": ["big", "small"]}
    clean = read_text("scene,split,label_size,size_0\nx,train,big,8\ny,test,small,2\n")
    assert_same_rows(read_table(columns | {"size": np.array([8, 2])}), clean)
    assert_same_rows(read_table(clean.frame.to_records(index=False)), clean)
    assert read_table(np.eye(3)).dimensions == {"feature": 3}


@pytest.mark.parametrize(
    "source", [{"a": [1, 2], "b": [1]}, {"a": np.zeros((2, 2, 2))}, {}, [[1, 2]], {"a": ["x"]}]
)
def test_what_is_not_a_table_is_refused(source):
    with pytest.raises(InputError):
        read_table(source)


@pytest.mark.parametrize("text", ["=1+1", "+x", "-x", "@x", "'=1"])
def test_text_that_a_spreadsheet_would_evaluate_is_saved_as_text(tmp_path, text):
    table = read_table(pd.DataFrame({"scene": [text, "-1"], f"{text}_0": [-1.5, 2]}))
    write_table(table.frame, tmp_path / "t.csv")
    expected = f"scene,'{text}_0\n'{text},-1.5\n-1,2.0\n"
    assert (tmp_path / "t.csv").read_text() == expected
    assert_same_rows(read_table(tmp_path / "t.csv"), table)


names = st.text(st.characters(categories=["L", "N", "P", "S"]), min_size=1, max_size=6)
values = st.floats(-1e100, 1e100)


@settings(derandomize=True, deadline=None, max_examples=60, database=None)
@given(st.lists(st.tuples(names, names, values, values), min_size=1, max_size=5))
def test_any_table_reads_back_exactly(tmp_path_factory, rows):
    frame = pd.DataFrame(rows, columns=["label", "sentence", "n_0", "n_1"])
    frame["scene"] = [f"{label}/{i}" for i, label in enumerate(frame["label"])]
    table, path = read_table(frame), tmp_path_factory.mktemp("table") / "t.csv"
    write_table(table.frame, path)
    assert_same_rows(read_table(path), table)
    assert table.frame[["n_0", "n_1"]].to_numpy().tolist() == [list(row[2:]) for row in rows]


@settings(derandomize=True, deadline=None, max_examples=150, database=None)
@given(st.integers(0, len(CLEAN)), st.integers(0, 9), st.text(',;"\n\t 01.-ex_\x00', max_size=4))
def test_a_damaged_table_is_read_or_refused_but_never_crashes(
    tmp_path_factory, start, length, noise
):
    path = tmp_path_factory.mktemp("table") / "t.csv"
    path.write_text(CLEAN[:start] + noise + CLEAN[start + length :], encoding="utf-8")
    try:
        table = read_table(path)
    except InputError as error:
        assert str(path) in str(error)
    else:
        assert_same_rows(read_table(table.frame), table)


@pytest.mark.parametrize("text", ["scene,level_0\n1,0\n2,1\n", "level_0,scene\n0.5,1\n2,2\n"])
def test_level_is_a_modality_where_pandas_would_not_have_put_it(read_text, text):
    assert read_text(text).dimensions == {"level": 1}


def test_a_data_frame_ignores_its_reset_indexes(read_text):
    table = read_text(CLEAN)
    frame = pd.read_csv(io.StringIO(table.frame.to_csv()), usecols=[0]).join(table.frame)
    assert_same_rows(read_table(frame.reset_index().reset_index()), table)


def write_zip(file, member):
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr(member, "<xml/>")


@pytest.mark.parametrize(
    ("write", "format_name"),
    [
        (lambda file: np.savez(file, color=np.eye(2)), "NumPy .npz archive"),
        (lambda file: np.savez_compressed(file, color=np.eye(2)), "NumPy .npz archive"),
        (lambda file: np.save(file, np.eye(2)), "NumPy .npy array"),
        (lambda file: write_zip(file, "[Content_Types].xml"), "Excel .xlsx workbook"),
        (lambda file: write_zip(file, "docProps/app.xml"), "Excel .xlsx workbook"),
        (lambda file: write_zip(file, "scenes.csv"), "compressed archive"),
        (lambda file: file.write(b"PAR1\x15\x04\x15\x10PAR1"), "Parquet file"),
    ],
)
def test_a_binary_format_is_named_whatever_the_suffix(read_text, write, format_name):
    write(file := io.BytesIO())
    with pytest.raises(InputError, match=f"is an? {format_name}, expected a CSV file"):
        read_text(file.getvalue())


def test_each_agent_has_its_own_width_and_the_file_keeps_the_empty_cells(read_text, tmp_path):
    text = "scene,agent,n_0,n_1\n1,a,1.0,2.0\n1,b,3.0,\n1,c,,\n2,a,4.0,5.0\n2,b,,\n2,c,,\n"
    table = read_text(text)
    assert table.dimensions == {"n": 2}
    assert [view.dimensions["n"] for view in table.views.values()] == [2, 1, 2]
    np.testing.assert_array_equal(table.views["b"].observations.features["n"], [[3], [np.nan]])
    write_table(table.frame, tmp_path / "copy.csv")
    assert (tmp_path / "copy.csv").read_text() == text


def test_a_views_row_is_located_by_its_file_line(read_text):
    table = read_text("Title\nscene,agent,n_0\n1,a,1\n\n2,b,-999\n2,a,3\n1,b,4\n")
    view = table.views["b"]
    row = view.observations.features["n"].argmin()
    assert table.locate_row(view, row) == f"{table.source}, line 5"
