"""The options of the node graph: the launch arguments, and the flags of `mhng robots`."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field

from mhng_ros import option_fields as fields
from mhng_ros.errors import InputError
from mhng_ros.names import ROS_TOKEN_PATTERN
from mhng_ros.protocol.options import PlayOptions
from mhng_ros.settings import validate_model

RosName = Annotated[str, Field(pattern=rf"^(/?{ROS_TOKEN_PATTERN}(/_?{ROS_TOKEN_PATTERN})*)?/?$")]

# Setting an option that the source ignores is an error: `source` was probably forgotten.
SOURCES_BY_OPTION = {
    "bag": ["replay"],
    **{name: ["gazebo"] for name in ("room", "gui", "bridge", "obey", "say")},
    **{name: ["gazebo", "camera"] for name in ("scenes", "test_scenes")},
    **{f"{name}_{ab}": ["camera"] for name in ("camera", "joints", "calibration") for ab in "ab"},
    **{name: ["camera"] for name in ("automatic", "table_frame")},
}
INPUT_PATH_OPTIONS = ("bag", "body", "calibration_a", "calibration_b", "obey", "resume")


class GraphOptions(PlayOptions):
    """The source of the scenes, and the nodes that run on this machine."""

    source: Literal["replay", "gazebo", "camera"] = Field(
        "replay", description="A recording, live Gazebo, or your own cameras."
    )
    bag: fields.BagPath
    scenes: fields.SceneCount
    test_scenes: fields.TestSceneCount
    room: fields.Room
    gui: fields.Gui
    bridge: fields.Bridge
    obey: str = Field("", description="Run command trials in Gazebo with this run's agents.")
    commands: fields.CommandCount
    say: fields.SpokenModalities
    camera_a: RosName = Field("", description="robot_a's image topic.")
    camera_b: RosName = Field("", description="robot_b's image topic.")
    joints_a: RosName = Field("", description="robot_a's joint state topic.")
    joints_b: RosName = Field("", description="robot_b's joint state topic.")
    calibration_a: str = Field("", description="robot_a's file from `mhng calibrate`.")
    calibration_b: str = Field("", description="robot_b's file from `mhng calibrate`.")
    automatic: fields.Automatic
    table_frame: fields.TableFrame
    body: fields.BodyPath
    features: fields.FeatureSet

    rviz: bool = Field(False, description="Open rviz. Implies `stay`.")
    network: fields.NetworkScope
    namespace: RosName = Field("", description="The ROS namespace of all nodes.")
    only: str = Field("", description="Run only these parts here, as in `coordinator,robot_a`.")
    respawn: bool = Field(False, description="Restart an agent or the coordinator if it is killed.")
    resume: str = Field(
        "", description="Continue this run directory: finish its game, or add scenes or agents."
    )
    use_sim_time: bool = Field(False, description="Take the time from /clock.")


def parse_graph_options(values: dict[str, Any]) -> GraphOptions:
    """Validate `values`, and apply what `obey` and `rviz` imply. Raises InputError."""
    implied_values = {"source": "gazebo"} if values.get("obey") else {}
    options = validate_model(GraphOptions, implied_values | values, "Options")
    for name, sources in SOURCES_BY_OPTION.items():
        is_set = getattr(options, name) != GraphOptions.model_fields[name].default
        if is_set and (options.table or options.source not in sources):
            raise InputError(f"`{name}` needs the source {' or '.join(sources)}, and no `table`.")
    for name in INPUT_PATH_OPTIONS:
        if (path := getattr(options, name)) and not Path(path).exists():
            raise InputError(f"`{name}` is {path}, which does not exist.")
    return options.model_copy(update={"stay": options.stay or options.rviz})
