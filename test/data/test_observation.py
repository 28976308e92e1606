from types import SimpleNamespace

import numpy as np
import pytest

from mhng_ros.data.observation import Observation, build_observation_frame, stack_observations
from mhng_ros.data.table import read_table
from mhng_ros.errors import InvalidMessageError

COLUMNS = ["color_1", "action_0", "color_0"]


def build_message(rows=((1, 2, 3), (4, np.nan, 6)), attended=(0,), **fields):
    objects = [SimpleNamespace(attended=i in attended, values=row) for i, row in enumerate(rows)]
    defaults = {"agent": "robot_a", "scene": "7", "index": 0, "split": "", "columns": COLUMNS}
    return SimpleNamespace(**{**defaults, "picture": b"", "problem": "", **fields}, objects=objects)


def test_arrays_equal_those_that_read_table_builds_from_the_same_rows():
    messages = [
        build_message(),
        build_message([[7], [8], [9]], attended=[2], scene="8", index=1, columns=["action_0"]),
    ]
    table = read_table(build_observation_frame(messages))
    expected = table.views["robot_a"].observations
    actual = stack_observations(list(map(Observation.from_message, messages)), table.dimensions)
    assert list(actual.features) == list(expected.features) == ["action", "color"]
    np.testing.assert_equal(vars(actual), vars(expected))


def test_failed_scene_is_converted_without_features():
    observation = Observation.from_message(build_message([], problem="no image"))
    assert (observation.problem, observation.objects) == ("no image", [])


@pytest.mark.parametrize(
    ("fields", "error"),
    [
        ({"scene": ""}, "Observation.scene"),
        ({"scene": " 7"}, "Observation.scene"),
        ({"scene": "e\N{COMBINING ACUTE ACCENT}"}, "NFC"),
        ({"split": "validation"}, "Observation.split"),
        ({"attended": []}, "0 attended"),
        ({"attended": [0, 1]}, "2 attended"),
        ({"rows": [[1, 2]]}, "needs 3 values"),
        ({"rows": [[1, np.inf, 3]]}, "beyond"),
        ({"rows": [[np.nan, 2, 3]]}, "color is partly NaN"),
        ({"rows": [[np.nan] * 3]}, "no features"),
        ({"rows": [[]], "columns": []}, "no features"),
        ({"columns": ["color_0", "color_0", "action_0"]}, "distinct"),
        ({"columns": ["color_0", "color_2", "action_0"]}, "no gaps"),
        ({"columns": ["color_0", "label_0", "action_0"]}, "<modality>_<i>"),
        ({"rows": [[0] * 33], "columns": [f"m{i}_0" for i in range(33)]}, "33 modalities"),
    ],
)
def test_malformed_message_is_rejected(fields, error):
    with pytest.raises(InvalidMessageError, match=error):
        Observation.from_message(build_message(**fields))
