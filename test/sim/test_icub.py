import os
import sys

import pytest

from mhng_ros.errors import InputError
from mhng_ros.sim import icub


def test_find_model_searches_the_ament_path_or_raises(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "prefix", str(tmp_path / "python"))
    monkeypatch.setenv(
        "AMENT_PREFIX_PATH", os.pathsep.join(["", str(tmp_path / "ros"), str(tmp_path)])
    )
    with pytest.raises(InputError, match="Install icub-models from conda-forge"):
        icub.find_model()
    model_path = tmp_path / "share/iCub/robots" / icub.MODEL_NAME / "model.urdf"
    model_path.parent.mkdir(parents=True)
    model_path.touch()
    assert icub.find_model() == model_path
