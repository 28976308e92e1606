"""Buffers of recent sensor samples, indexed by timestamp.

A lookup returns the first sample at or after its timestamp. That does not depend on the order in
which messages arrive, so the nodes and a bag give the same result.
"""

from collections import defaultdict
from collections.abc import Iterable
from typing import Generic, TypeVar

import numpy as np

from mhng_ros.model.arrays import Floats
from mhng_ros.perception.images import Message

Value = TypeVar("Value")
_DEFAULT_CAPACITY = 2000
_MAX_DELAY_NS = 2 * 10**9  # A sample that is later than this does not match a timestamp.


class DataUnavailableError(LookupError):
    """Required data has not arrived. The message is a noun phrase that names the data."""


def get_stamp_ns(header: Message) -> int:
    """Return the timestamp of a std_msgs/Header in nanoseconds."""
    return header.stamp.sec * 10**9 + header.stamp.nanosec


def point_to_array(point: Message) -> Floats:
    """Return the (3,) coordinates of a geometry_msgs Point or Vector3."""
    return np.array([point.x, point.y, point.z])


class TimeBuffer(Generic[Value]):
    """The `capacity` most recently added values, by timestamp."""

    def __init__(self, capacity: int = _DEFAULT_CAPACITY) -> None:
        self._capacity = capacity
        self._values: dict[int, Value] = {}

    def add(self, stamp_ns: int, value: Value) -> None:
        self.remove(stamp_ns)
        self._values[stamp_ns] = value
        if len(self._values) > self._capacity:
            del self._values[next(iter(self._values))]

    def remove(self, stamp_ns: int) -> None:
        self._values.pop(stamp_ns, None)

    def lookup(self, stamp_ns: int, max_age_ns: int = 0) -> Value | None:
        """Return the first value at or after `stamp_ns`, within _MAX_DELAY_NS.

        The latest value also matches if it precedes `stamp_ns` by at most `max_age_ns`, or if
        `stamp_ns` is 0, as in tf.
        """
        if stamp_ns in self._values:
            return self._values[stamp_ns]
        latest_ns = next(reversed(self._values), None)
        if latest_ns is not None and (stamp_ns == 0 or 0 < stamp_ns - latest_ns <= max_age_ns):
            return self._values[latest_ns]
        later_stamps = [stamp for stamp in self._values if 0 < stamp - stamp_ns <= _MAX_DELAY_NS]
        return self._values[min(later_stamps)] if later_stamps else None


class JointStateBuffer:
    """Joint positions by name, independent of their order and distribution over messages."""

    def __init__(self) -> None:
        self._positions: dict[str, TimeBuffer[float]] = defaultdict(TimeBuffer)

    @property
    def has_samples(self) -> bool:
        return bool(self._positions)

    def add(self, state: Message) -> None:
        """Store the finite positions of a sensor_msgs/JointState."""
        stamp_ns = get_stamp_ns(state.header)
        for name, position in zip(state.name, state.position, strict=False):
            if np.isfinite(position):
                self._positions[name].add(stamp_ns, float(position))

    def lookup_positions(self, stamp_ns: int, names: Iterable[str]) -> dict[str, float]:
        """Return the positions of the joints `names`, or raise DataUnavailableError."""
        positions = {name: self._positions[name].lookup(stamp_ns) for name in names}
        if missing_names := [name for name, value in positions.items() if value is None]:
            raise DataUnavailableError(f"joint states for {', '.join(missing_names)}")
        return {name: value for name, value in positions.items() if value is not None}
