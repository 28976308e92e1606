import pytest
from tabletop import TableObject, render_scene

from mhng_ros.perception.change_detection import SceneChangeDetector, are_all_stable
from mhng_ros.perception.detection import find_objects

BALL, BOX = TableObject("ball", "red", 0.0, 0.08), TableObject("box", "blue", 0.03, -0.06)


def detect_objects(*objects, seed=0):
    rendering = render_scene(objects, seed, noise=4)
    return find_objects(rendering.image, rendering.projection)


def test_stability_is_reset_by_a_change_but_not_by_noise():
    detector, states = SceneChangeDetector(stable_duration=1.0), []
    for index, objects in enumerate([[BALL], [BALL], [BALL, BOX], [BALL, BOX], [BALL, BOX]]):
        detector.add(detect_objects(*objects, seed=index), 0.6 * index)
        states.append(are_all_stable([detector]))
    assert states == [False, False, False, False, True]


def test_flickering_detection_is_debounced():
    detector, states = SceneChangeDetector(stable_duration=0.95), []
    frames = [detect_objects(BALL, BOX), detect_objects(BALL)]
    for index in range(30):
        detector.add(frames[index % 2], 0.1 * index)
        states.append(are_all_stable([detector]))
    assert states == [False] * 10 + [True, False] * 10


def test_stalled_camera_prevents_joint_stability():
    live, stalled = SceneChangeDetector(1.0), SceneChangeDetector(1.0)
    for now, table_object in enumerate([BALL, BALL, BOX, BOX]):
        for detector in (live, stalled) if table_object is BALL else (live,):
            detector.add(detect_objects(table_object), now)
    assert are_all_stable([live]) and are_all_stable([stalled])
    assert not are_all_stable([live, stalled])


@pytest.mark.parametrize(
    ("intermediate_objects", "final_object", "expected"),
    [
        ([BALL], BALL, False),
        ([], BALL, True),
        ([BALL], TableObject("ball", "green", 0.0, 0.08), True),
        ([BALL], TableObject("box", "red", 0.0, 0.08), True),
        ([BALL], TableObject("ball", "red", 0.02, 0.08), True),
    ],
)
def test_has_changed(intermediate_objects, final_object, expected):
    detector = SceneChangeDetector(stable_duration=0.0)
    detector.add(detect_objects(BALL), 0)
    detector.mark_captured()
    detector.add(detect_objects(*intermediate_objects, seed=1), 1)
    detector.add(detect_objects(final_object, seed=2), 2)
    assert detector.has_changed == expected
