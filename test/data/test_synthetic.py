from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from sklearn.neighbors import NearestCentroid

from mhng_ros.cli.main import main
from mhng_ros.data.synthetic import HISTOGRAM_MODALITIES, synthesize
from mhng_ros.data.table import read_table
from mhng_ros.errors import InputError


def get_attended_features(view, modality):
    return view.observations.features[modality][view.observations.attended]


def test_the_seed_determines_the_world():
    pd.testing.assert_frame_equal(synthesize(seed=3), synthesize(seed=3))
    assert not synthesize(seed=3).equals(synthesize(seed=4))


def test_labels_fit_the_features_of_each_agent():
    table = read_table(synthesize(scenes=300, categories=[2, 30, 5], objects=3, agents=3))
    assert list(table.views) == ["robot_a", "robot_b", "robot_c"]
    for view in table.views.values():
        for modality, labels in view.labels.items():
            features = get_attended_features(view, modality)
            assert NearestCentroid().fit(features, labels).score(features, labels) == 1


def test_only_the_attended_object_is_acted_on_and_it_is_not_always_first():
    rows = synthesize(objects=3)
    assert (rows["action_0"].notna() == rows["attended"]).all()
    assert not rows.groupby(["scene", "agent"])["attended"].first().all()


def test_test_scenes_are_novel_combinations():
    rows = synthesize()
    combination = rows.filter(like="label_").agg(" ".join, axis=1)
    trained, tested = (set(combination[rows["split"] == split]) for split in ("train", "test"))
    assert tested
    assert not trained & tested


def test_unequal_categories_keep_seven_examples():
    rows = synthesize(scenes=200, test_scenes=0, categories=[10], imbalance=1000, agents=1)
    sizes = rows["label_action"].value_counts()
    assert (sizes.sum(), len(sizes), sizes.min()) == (200, 10, 7)
    assert sizes.max() > 70


def test_scales_and_uninformative_columns():
    parameters = {
        "categories": [2, 2],
        "dimensions": 2,
        "constant_columns": 1,
        "duplicate_columns": 1,
    }
    unscaled, scaled = synthesize(**parameters), synthesize(**parameters, scales=[1000, 0.001])
    np.testing.assert_allclose(scaled["action_0"], 1000 * unscaled["action_0"])
    np.testing.assert_allclose(scaled["position_0"], 0.001 * unscaled["position_0"])
    assert (unscaled.groupby("agent")["action_2"].nunique() == 1).all()
    assert (unscaled["action_3"] == unscaled["action_0"]).all()


def test_posture_follows_the_position_and_not_the_action():
    rows = synthesize(scenes=600, posture_columns=8, agents=1)
    joints = rows[[f"action_{i}" for i in range(4, 12)]]

    def get_residual_variance(label):
        return joints.groupby(rows[label]).var().mean().sum() / joints.var().sum()

    assert get_residual_variance("label_position") < 0.3
    assert get_residual_variance("label_action") > 0.9


def test_a_tutor_speaks_to_the_first_agent_alone():
    a, b = read_table(synthesize(tutor=15, objects=2)).views.values()
    assert [bool(sentence) for sentence in a.sentences] == [True] * 15 + [False] * 25
    assert set(a.sentences[0]) == {labels[0] for labels in a.labels.values()}
    assert not any(b.sentences)


def test_an_agent_can_lack_a_modality():
    a, b = read_table(synthesize(lacks={"robot_b": ["color"]})).views.values()
    assert np.isnan(get_attended_features(b, "color")).all()
    assert not np.isnan(
        [get_attended_features(a, "color"), get_attended_features(b, "object")]
    ).any()
    with pytest.raises(InputError, match="robot_b cannot lack colour"):
        synthesize(lacks={"robot_b": ["colour"]})


@pytest.mark.parametrize("kinds", [5, 15, 18, 19, 40])
def test_histograms_need_all_three_modalities(kinds):
    rows = synthesize(design="histograms", kinds=kinds, examples=1, counts=10**8, overlap=1)
    view = read_table(rows).views["robot_a"]

    def distinguishes_all_classes(modalities):
        shares = (
            np.hstack([get_attended_features(view, modality) for modality in modalities]) / 10**8
        )
        return (np.abs(shares[:, None] - shares).sum(axis=2) < 0.01).sum() == kinds

    assert distinguishes_all_classes(HISTOGRAM_MODALITIES)
    assert not any(
        distinguishes_all_classes(pair) for pair in combinations(HISTOGRAM_MODALITIES, 2)
    )


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"sceens": 3}, "Did you mean `scenes`"),
        ({"scenes": 10**9}, "exceed the limit"),
        ({"categories": [1]}, "`categories`"),
        ({"design": "histograms", "scenes": 3}, "belongs to the design compositional"),
        ({"design": "grid"}, "no design"),
    ],
)
def test_invalid_parameters_are_named(parameters, message):
    with pytest.raises(InputError, match=message):
        synthesize(**parameters)


def test_the_command_writes_the_same_world_and_keeps_an_existing_file(tmp_path):
    out = tmp_path / "world.csv"
    arguments = ["synth", "--out", str(out), "--categories", "2,5", "--lacks", "robot_a:action"]
    assert CliRunner().invoke(main, arguments).exit_code == 0
    expected = read_table(synthesize(categories=[2, 5], lacks={"robot_a": ["action"]}))
    pd.testing.assert_frame_equal(read_table(out).frame, expected.frame, check_exact=True)
    assert CliRunner().invoke(main, arguments).exit_code == 2
    assert CliRunner().invoke(main, [*arguments, "--overwrite"]).exit_code == 0
