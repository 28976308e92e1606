import numpy as np
import pytest
from driver import make_bag_factory
from scipy.spatial.transform import Rotation

from mhng_ros.perception.buffers import DataUnavailableError
from mhng_ros.perception.transforms import TransformBuffer

SECOND = 10**9
FACTORY = make_bag_factory()


def sample_pose(seed):
    rng, matrix = np.random.default_rng(seed), np.eye(4)
    matrix[:3, :3] = Rotation.from_rotvec(rng.normal(size=3)).as_matrix()
    matrix[:3, 3] = rng.random(3)
    return matrix


def test_pose_is_composed_through_common_ancestor():
    transforms = TransformBuffer()
    transforms.add(FACTORY.build_transform(sample_pose(0), 0, "world", "table"), static=True)
    transforms.add(FACTORY.build_transform(sample_pose(1), 5, "/world", "head"))
    transforms.add(FACTORY.build_transform(sample_pose(2), 0, "head", "/eye"), static=True)
    expected = np.linalg.inv(sample_pose(0)) @ sample_pose(1) @ sample_pose(2)
    assert transforms.lookup_transform("eye", "table", 5 * SECOND) == pytest.approx(expected)
    with pytest.raises(DataUnavailableError, match="a recent tf from 'world' to 'head'"):
        transforms.lookup_transform("eye", "table", 6 * SECOND)


def test_cycle_is_not_a_path():
    transforms = TransformBuffer()
    transforms.add(FACTORY.build_transform(sample_pose(0), 1, "a", "b"))
    transforms.add(FACTORY.build_transform(sample_pose(0), 1, "b", "a"))
    with pytest.raises(DataUnavailableError, match="tf from 'table' to 'a'"):
        transforms.lookup_transform("a", "table", SECOND)


@pytest.mark.parametrize("w", [0.0, np.nan])
def test_invalid_quaternion_is_rejected(w):
    transforms, message = TransformBuffer(), FACTORY.build_transform(np.eye(4))
    message.transforms[0].transform.rotation.w = w
    transforms.add(message)
    with pytest.raises(DataUnavailableError, match="a valid tf"):
        transforms.lookup_transform("optical", "table", SECOND)
