from io import StringIO

import numpy as np
import pandas as pd
import pytest

from mhng_ros import InputError, describe, imagine, load_settings, play, synthesize, write_run

WORLDS = {
    "inter-csl": {},
    "csl": {"agents": 1, "tutor": 30},
    "h2h": {},
    "inter-mdm": {"design": "histograms", "kinds": 5, "test_examples": 1},
}


@pytest.mark.parametrize("preset", ["default", "paper"])
@pytest.mark.parametrize("model", WORLDS)
def test_describe_and_imagine_work_for_every_model(mhng, tmp_path, model, preset):
    run = play(synthesize(**WORLDS[model]), load_settings(model=model, preset=preset, rounds=15))
    write_run(run, tmp_path, report=False)
    words = pd.read_csv(tmp_path / "words.csv")
    is_test = words.pop("split") == "test"
    described = pd.read_csv(
        StringIO(mhng("describe", tmp_path, tmp_path / "observations.csv").stdout)
    )
    pd.testing.assert_frame_equal(described[is_test], words[is_test])

    sentence = words["sentence"][0].split()
    output = mhng("imagine", tmp_path, *sentence, "--agent", "robot_a").stdout
    expected = np.hstack(list(run.agents["robot_a"].imagine(sentence).values()))
    np.testing.assert_allclose(pd.read_csv(StringIO(output), index_col="agent"), [expected])


def test_describe_inverts_imagine(run):
    for word in run.agents["robot_a"].lexicon()["color"]:
        predicted = imagine(run, word).assign(scene="predicted")
        assert describe(run, predicted)["word_color"].tolist() == [word, word]


def test_an_omitted_modality_gets_no_word(run):
    described = describe(run, {"color": np.zeros((1, 4))}, agent="robot_b").iloc[0]
    assert described["sentence"] == described["word_color"] != ""
    assert described["word_action"] == ""
    assert pd.isna(described["category_action"])


@pytest.mark.parametrize(
    ("table", "agent", "message"),
    [
        ({"color": np.zeros((1, 3))}, None, "the arrays: `color` has 3 features"),
        ({"smell": [1]}, None, "at least one of action"),
        ({"color": np.zeros((1, 4))}, "robot_z", "Choose from robot_a, robot_b"),
        (pd.DataFrame({"scene": [1], "agent": "x", "color_0": 1}), None, "has rows for x"),
    ],
)
def test_an_incompatible_table_is_rejected(run, table, agent, message):
    with pytest.raises(InputError, match=message):
        describe(run, table, agent)


def test_an_unknown_word_or_directory_exits_with_status_2(mhng, run, tmp_path):
    write_run(run, tmp_path / "run", report=False)
    assert (
        "cannot read `nonsense`" in mhng("imagine", tmp_path / "run", "nonsense", status=2).output
    )
    assert "has no agents" in mhng("imagine", tmp_path, "aa", status=2).output


def test_columns_that_an_agent_lacks_are_empty_in_imagine_and_predictions(tmp_path):
    rows = synthesize(categories=[2, 3])
    rows.loc[rows["agent"] == "robot_a", ["action_2", "action_3"]] = np.nan
    run = play(rows)
    write_run(run, tmp_path)
    columns = list(rows.filter(regex=r"_\d$"))
    imagined = imagine(tmp_path, run.agents["robot_a"].lexicon()["position"][0])
    predictions = pd.read_csv(tmp_path / "predictions.csv").drop(columns=["scene", "speaker"])
    for table in (imagined.set_index("agent"), predictions.set_index("listener")):
        assert list(table) == columns
        expected = np.outer(table.index == "robot_a", np.isin(columns, ["action_2", "action_3"]))
        np.testing.assert_array_equal(table.isna(), expected)
