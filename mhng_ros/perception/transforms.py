"""A tf tree. It replaces tf2_ros.Buffer, because bags are read without ROS."""

from collections import defaultdict

import numpy as np

from mhng_ros.model.arrays import Floats
from mhng_ros.perception.buffers import (
    DataUnavailableError,
    TimeBuffer,
    get_stamp_ns,
    point_to_array,
)
from mhng_ros.perception.images import Message


class TransformBuffer:
    """Static and recent dynamic transforms, by child frame."""

    def __init__(self) -> None:
        self._parents: dict[str, str] = {}
        self._static: dict[str, Message] = {}
        self._dynamic: dict[str, TimeBuffer[Message]] = defaultdict(TimeBuffer)

    def add(self, message: Message, static: bool = False) -> None:
        """Store the transforms of a tf2_msgs/TFMessage."""
        for stamped in message.transforms:
            child = stamped.child_frame_id.lstrip("/")
            self._parents[child] = stamped.header.frame_id.lstrip("/")
            if static:
                self._static[child] = stamped.transform
            else:
                self._dynamic[child].add(get_stamp_ns(stamped.header), stamped.transform)

    def lookup_transform(
        self, frame: str, reference_frame: str, stamp_ns: int, max_age_ns: int = 0
    ) -> Floats:
        """Return the (4, 4) pose of `frame` in `reference_frame`, or raise DataUnavailableError.

        Each dynamic transform is selected by TimeBuffer.lookup(stamp_ns, max_age_ns).
        """
        paths = self._get_path_to_root(frame), self._get_path_to_root(reference_frame)
        common_ancestor = next((name for name in paths[0] if name in paths[1]), None)
        if common_ancestor is None:
            raise DataUnavailableError(f"tf from {reference_frame!r} to {frame!r}")
        poses = [np.eye(4), np.eye(4)]
        for index, path in enumerate(paths):
            for child in path[: path.index(common_ancestor)]:
                poses[index] = self._lookup_matrix(child, stamp_ns, max_age_ns) @ poses[index]
        return np.linalg.solve(poses[1], poses[0])

    def _lookup_matrix(self, child: str, stamp_ns: int, max_age_ns: int) -> Floats:
        """Return the (4, 4) pose of `child` in its parent frame."""
        description = f"tf from {self._parents[child]!r} to {child!r}"
        transform = self._static.get(child) or self._dynamic[child].lookup(stamp_ns, max_age_ns)
        if transform is None:
            raise DataUnavailableError(f"a recent {description}")
        quaternion = np.append(point_to_array(transform.rotation), transform.rotation.w)
        translation = point_to_array(transform.translation)
        if not (0 < np.linalg.norm(quaternion) < np.inf and np.isfinite(translation).all()):
            raise DataUnavailableError(f"a valid {description}")
        # scipy's Rotation rounds differently, which would change the last digits of every table.
        vector, scalar = quaternion[:3], quaternion[3]
        cross, matrix = np.cross(np.eye(3), vector), np.eye(4)
        matrix[:3, :3] += 2 * (scalar * cross + cross @ cross) / (vector @ vector + scalar**2)
        matrix[:3, 3] = translation
        return matrix

    def _get_path_to_root(self, frame: str) -> list[str]:
        path = [frame.lstrip("/")]
        while path[-1] in self._parents and self._parents[path[-1]] not in path:
            path.append(self._parents[path[-1]])
        return path
