"""Groups a recording's messages by scene, so that each scene can be resent until it is observed."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from importlib.resources import files
from pathlib import Path

from mhng_ros.errors import InputError
from mhng_ros.perception.buffers import get_stamp_ns
from mhng_ros.perception.images import Message
from mhng_ros.perception.offline.bag_reader import BagReader
from mhng_ros.sim.messages import ACTED, LOOK

EXAMPLE_BAG_PATH = Path(str(files("mhng_ros.examples") / "two-icubs.mcap"))
_SENSOR_TOPICS = ("camera/image_raw", "camera/camera_info", "joint_states")

RobotCue = tuple[str, Message]


@dataclass
class RecordedScene:
    """One scene's rosbags messages.

    cues: (robot, Cue) pairs.
    messages: (topic, message) pairs of the sensor samples and the Truth. Topics are relative to
        the game's namespace, except /tf.
    """

    cues: list[RobotCue] = field(default_factory=list)
    messages: list[tuple[str, Message]] = field(default_factory=list)

    def is_complete(self, robots: Sequence[str]) -> bool:
        """Return False if the recording started or stopped during this scene."""
        cues = {(robot, cue.kind): cue for robot, cue in self.cues}
        topics = {topic for topic, _ in self.messages}
        return all(
            (look_cue := cues.get((robot, LOOK))) is not None
            and f"{robot}/camera/image_raw" in topics
            and (not look_cue.action_follows or (robot, ACTED) in cues)
            for robot in robots
        )


def read_recorded_scenes(path: Path) -> list[RecordedScene]:
    """Return the scenes in order, with the first sample of each stream at or after each cue."""
    bag = BagReader(path)
    cue_topics = bag.find_topics("mhng_ros/msg/Cue")
    latest_cues = {
        (cue.index, cue.kind, topic.split("/")[-2]): cue
        for topic, _, cue in bag.iter_messages(cue_topics)
    }
    if not latest_cues:
        raise InputError(
            f"{path} has no Cue messages, so it has no scenes to replay. Make a recording with "
            "`mhng record`, or read the images of any other bag with `mhng extract`."
        )
    cues = [(robot, cue) for (_, _, robot), cue in sorted(latest_cues.items())]
    scenes: dict[str, RecordedScene] = defaultdict(RecordedScene)
    for robot, cue in cues:
        scenes[cue.scene].cues.append((robot, cue))
    # A bag that was started during a game does not begin at index 0.
    for index, scene in enumerate(scenes.values()):
        for _, cue in scene.cues:
            cue.index = index
    namespace = cue_topics[0].rsplit("/", 2)[0]
    for scene_id, topic, message in _iter_scene_messages(bag, namespace, cues):
        if scene_id in scenes:
            scenes[scene_id].messages.append((topic, message))
    return list(scenes.values())


def _iter_scene_messages(
    bag: BagReader, namespace: str, cues: Sequence[RobotCue]
) -> Iterator[tuple[str, str, Message]]:
    """Yield (scene id, relative topic, message) for each Truth and each sample that a cue needs."""
    topics = {f"{robot}/{topic}" for robot, _ in cues for topic in _SENSOR_TOPICS} | {"truth"}
    relative_topics = {f"{namespace}/{topic}": topic for topic in topics} | {"/tf": "/tf"}
    cues = sorted(cues, key=_get_cue_stamp)
    next_cue_indices: dict[tuple[str, ...], int] = defaultdict(int)
    for recorded_topic, _, message in bag.iter_messages(relative_topics):
        topic = relative_topics[recorded_topic]
        if topic == "truth":
            yield message.scene, topic, message
            continue
        stamped_parts = message.transforms if topic == "/tf" else [message]
        if not stamped_parts:
            continue
        # On /tf, each set of child frames is a separate stream.
        stream = (topic, *(getattr(part, "child_frame_id", "") for part in stamped_parts))
        start = next_cue_indices[stream]
        end = bisect_right(cues, get_stamp_ns(stamped_parts[0].header), key=_get_cue_stamp)
        next_cue_indices[stream] = max(start, end)
        scene_ids = {cue.scene for robot, cue in cues[start:end] if _needs_topic(robot, cue, topic)}
        yield from ((scene_id, topic, message) for scene_id in scene_ids)


def _get_cue_stamp(robot_cue: RobotCue) -> int:
    return get_stamp_ns(robot_cue[1].header)


def _needs_topic(robot: str, cue: Message, topic: str) -> bool:
    is_robot_topic = topic == "/tf" or topic.startswith(f"{robot}/")
    return is_robot_topic and (cue.kind == LOOK or "/camera/" not in topic)
