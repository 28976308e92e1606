"""Records scenes from Gazebo as the messages that live nodes would exchange, without ROS."""

from collections.abc import Iterable

import cv2
import numpy as np

from mhng_ros.names import ROBOTS
from mhng_ros.sim import icub
from mhng_ros.sim.action_classifier import Demonstration
from mhng_ros.sim.messages import ACTED, LOOK, MessageFactory, load_typestore
from mhng_ros.sim.motion_types import JointSample
from mhng_ros.sim.recording_writer import BagEntry, RecordingWriter
from mhng_ros.sim.scenes import Scene
from mhng_ros.sim.simulation import Frame, Simulation


def record_scenes(
    simulation: Simulation, scenes: Iterable[Scene], writer: RecordingWriter
) -> list[Demonstration]:
    """Have both robots perform each of `scenes`, and write their sensor data to `writer`."""
    executor, demonstrations = simulation.motion_executor, []
    for scene in scenes:
        recorder = _SceneRecorder(simulation)
        executor.spawn_objects(scene.objects)
        demonstrations += executor.perform_scene(
            scene, ROBOTS, recorder.record_look, recorder.record_action
        )
        recorder.record_truth(scene)
        writer.write_scene(recorder.entries)
    return demonstrations


class _SceneRecorder:
    """Collects the bag entries of one scene."""

    def __init__(self, simulation: Simulation) -> None:
        self.entries: list[BagEntry] = []
        self._simulation, self._executor = simulation, simulation.motion_executor
        self._factory = MessageFactory(load_typestore().types.__getitem__)
        self._look_stamp = 0

    def record_look(self, robot: str, scene: Scene) -> None:
        frame = self._simulation.capture_frame(robot)
        self._look_stamp = frame.stamp
        self._record_frame(robot, frame)
        sample = self._executor.get_joint_sample(robot)._replace(stamp=frame.stamp)
        self._record_cue(robot, LOOK, scene, sample)

    def record_action(self, robot: str, scene: Scene) -> None:
        self._record_cue(robot, ACTED, scene, self._executor.get_joint_sample(robot))

    def record_truth(self, scene: Scene) -> None:
        truth = self._factory.build_truth(self._look_stamp, scene)
        self.entries.append(BagEntry(self.entries[-1].stamp, "/truth", truth))

    def _record_cue(self, robot: str, kind: int, scene: Scene, sample: JointSample) -> None:
        """Record a cue, preceded by the joint state and the transforms that it refers to."""
        stamp, posture = sample
        joint_state = self._factory.build_message(
            "sensor_msgs/JointState",
            header=self._factory.build_header(stamp, ""),
            name=list(posture),
            position=np.array(list(posture.values())),
            velocity=np.empty(0),
            effort=np.empty(0),
        )
        poses = self._executor.planners[robot].kinematics.compute_frames(robot, posture)
        self.entries += [
            BagEntry(stamp, f"/{robot}/joint_states", joint_state),
            BagEntry(stamp, "/tf", self._factory.build_transforms(stamp, poses)),
            BagEntry(stamp, f"/{robot}/cue", self._factory.build_cue(kind, stamp, scene)),
        ]

    def _record_frame(self, robot: str, frame: Frame) -> None:
        build_message = self._factory.build_message
        header = self._factory.build_header(frame.stamp, f"{robot}/{icub.EYE_FRAME}")
        full_image = build_message(
            "sensor_msgs/RegionOfInterest",
            x_offset=0,
            y_offset=0,
            height=0,
            width=0,
            do_rectify=False,
        )
        camera_info = build_message(
            "sensor_msgs/CameraInfo",
            header=header,
            height=frame.image.shape[0],
            width=frame.image.shape[1],
            distortion_model="plumb_bob",
            d=np.zeros(5),
            k=frame.camera_matrix.ravel(),
            r=np.eye(3).ravel(),
            p=(frame.camera_matrix @ np.eye(3, 4)).ravel(),
            binning_x=0,
            binning_y=0,
            roi=full_image,
        )
        image = build_message(
            "sensor_msgs/CompressedImage",
            header=header,
            format="bgr8; png compressed bgr8",
            data=cv2.imencode(".png", frame.image, [cv2.IMWRITE_PNG_COMPRESSION, 9])[1].ravel(),
        )
        self.entries += [
            BagEntry(frame.stamp, f"/{robot}/camera/camera_info", camera_info),
            BagEntry(frame.stamp, f"/{robot}/camera/image_raw", image),
        ]
