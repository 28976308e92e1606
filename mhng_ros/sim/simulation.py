"""The simulation in one process, without ROS: a private Gazebo server, its robots and cameras."""

import time
import uuid
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from mhng_ros.model.arrays import Floats
from mhng_ros.names import ROBOTS
from mhng_ros.perception.camera import compute_projection
from mhng_ros.perception.detection import FrameDetections, find_objects
from mhng_ros.perception.images import Pixels
from mhng_ros.sim import gazebo, icub
from mhng_ros.sim.motion_executor import POLL_PERIOD, MotionExecutor
from mhng_ros.sim.motion_types import JointSample, Trajectory
from mhng_ros.sim.object_spawner import ObjectSpawner
from mhng_ros.sim.world import OVERVIEW_CAMERA, write_world


class Frame(NamedTuple):
    """A stamp in nanoseconds, an image (rows, columns, BGR) and its camera matrix (3, 3)."""

    stamp: int
    image: Pixels
    camera_matrix: Floats


class GazeboRobot:
    """A `Robot` on Gazebo's own topics."""

    def __init__(self, client: gazebo.Client, name: str) -> None:
        self.joints_topic = f"/{name}/joint_states"
        self._latest_message: Any = None
        self._publish = client.create_publisher(f"/{name}/joint_trajectory", "JointTrajectory")
        client.subscribe(self.joints_topic, "Model", partial(setattr, self, "_latest_message"))

    @property
    def latest_sample(self) -> JointSample | None:
        if (model := self._latest_message) is None:
            return None
        posture = {joint.name: joint.axis1.position for joint in model.joint}
        return JointSample(gazebo.get_stamp_ns(model), posture)

    def send_trajectory(self, trajectory: Trajectory) -> None:
        self._publish(
            **gazebo.build_trajectory_fields(icub.JOINTS, trajectory.times, trajectory.angles)
        )


class GazeboCamera:
    """A triggered camera, with its latest Image and CameraInfo messages."""

    def __init__(self, client: gazebo.Client, prefix: str) -> None:
        self.image_topic = f"{prefix}/image_raw"
        self.image: Any = None
        self.info: Any = None
        self.trigger = partial(client.create_publisher(f"{prefix}/trigger", "Boolean"), data=True)
        client.subscribe(self.image_topic, "Image", partial(setattr, self, "image"))
        client.subscribe(f"{prefix}/camera_info", "CameraInfo", partial(setattr, self, "info"))


class Simulation:
    """A MotionExecutor and the cameras of one Gazebo server. Create it with `open_simulation`."""

    def __init__(self, server: gazebo.Server, client: gazebo.Client) -> None:
        self.server = server
        robots = {name: GazeboRobot(client, name) for name in ROBOTS}
        self.motion_executor = MotionExecutor(ObjectSpawner(client), robots, self._spin_once)
        self._cameras = {name: GazeboCamera(client, f"/{name}/camera") for name in ROBOTS}
        self._cameras[OVERVIEW_CAMERA] = GazeboCamera(client, f"/{OVERVIEW_CAMERA}")

    def capture_frame(self, camera_name: str, timeout: float | None = None) -> Frame:
        """Return a new frame. `camera_name` is a robot, for its left eye, or OVERVIEW_CAMERA."""
        camera = self._cameras[camera_name]
        min_stamp = self.motion_executor.get_joint_sample(ROBOTS[0]).stamp
        self.motion_executor.wait_until(
            lambda: camera.info and camera.image and gazebo.get_stamp_ns(camera.image) >= min_stamp,
            f"image on {camera.image_topic}",
            timeout or (gazebo.TIMEOUT if camera.image else gazebo.STARTUP_TIMEOUT),
            send_request=camera.trigger,
        )
        image = camera.image
        rgb = np.frombuffer(image.data, np.uint8).reshape(image.height, image.width, 3)
        camera_matrix = np.reshape(camera.info.intrinsics.k, (3, 3))
        return Frame(gazebo.get_stamp_ns(image), rgb[..., ::-1].copy(), camera_matrix)

    def get_pose(self, robot: str, frame: str = icub.EYE_FRAME) -> Floats:
        """Return the current (4, 4) transform from `frame` of `robot` to the table frame."""
        posture = self.motion_executor.get_joint_sample(robot).posture
        return self.motion_executor.planners[robot].kinematics.compute_pose(posture, frame)

    def detect_objects(self, robot: str) -> FrameDetections:
        """Capture a frame from the eye of `robot`, and return the objects detected in it."""
        frame = self.capture_frame(robot)
        projection = compute_projection(frame.camera_matrix, self.get_pose(robot))
        return find_objects(frame.image, projection)

    def _spin_once(self) -> None:
        self.server.check_running()
        time.sleep(POLL_PERIOD)


@contextmanager
def open_simulation(
    room: str = "plain", gui: bool = False, real_time: bool = False
) -> Iterator[Simulation]:
    """Start Gazebo on loopback, wait until the robots are at rest, and stop it after the block.

    real_time: limit the real-time factor to 1. `gui` implies it.
    """
    write_files = partial(write_world, room=room, real_time=real_time or gui)
    with (
        gazebo.Server(write_files, f"mhng-{uuid.uuid4().hex}", gui) as server,
        closing(gazebo.Client(server.partition, server.check_running)) as client,
    ):
        simulation = Simulation(server, client)
        simulation.motion_executor.wait_until_ready()
        yield simulation
