import numpy as np
import pytest

from mhng_ros.errors import InputError
from mhng_ros.perception.body import load_body


def test_icub_action_has_29_values_and_decodes():
    body, offset = load_body(), np.array([0.01, -0.05, 0.12])
    action = body.action(offset, dict.fromkeys(body.joint_names, 1.5708 / 4))
    assert action.shape == (29,)
    assert action.min() >= 0 and action.max() <= 1
    assert body.decode_action(action) == (pytest.approx(offset), pytest.approx(0.75))


@pytest.mark.parametrize(
    ("text", "expected_text"),
    [
        ("joints: {elbow: [1, 1]}", "must differ"),
        ("joints: {elbow: [0, .nan]}", "finite"),
        ("joint: {elbow: [0, 1]}", "Did you mean `joints`"),
        ("joints: [", "YAML"),
    ],
)
def test_invalid_body_file_is_rejected(tmp_path, text, expected_text):
    (tmp_path / "arm.yaml").write_text(text)
    with pytest.raises(InputError, match=f"arm.yaml.*{expected_text}"):
        load_body(tmp_path / "arm.yaml")
