"""The options that are both launch arguments and node parameters, with their defaults."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field

from mhng_ros import limits
from mhng_ros.names import ROBOTS
from mhng_ros.network import Network

NetworkScope = Annotated[
    Network,
    Field(
        default="local",
        description="local: listen on loopback only. subnet: communicate with other machines.",
    ),
]
RobotNames = Annotated[
    tuple[str, ...], Field(default=ROBOTS, min_length=1, description="The robots' namespaces.")
]
Seed = Annotated[int, Field(default=0, ge=0, description="The random seed.")]
SceneCount = Annotated[
    int,
    Field(default=30, ge=2, le=limits.MAX_ROWS, description="The number of training scenes."),
]
TestSceneCount = Annotated[
    int, Field(default=10, ge=0, le=limits.MAX_ROWS, description="The number of test scenes.")
]
BagPath = Annotated[
    str, Field(default="", description="A bag from `mhng record`. Unset: the packaged one.")
]
Room = Annotated[str, Field(default="plain", description="The simulated table and lighting.")]
Gui = Annotated[
    bool, Field(default=False, description="Open Gazebo's window and run in real time.")
]
Bridge = Annotated[
    Literal["builtin", "ros_gz"],
    Field(default="builtin", description="What starts Gazebo and bridges its topics."),
]
CommandCount = Annotated[
    int,
    Field(default=5, ge=0, description="The number of command trials. 0: wait for a user's."),
]
SpokenModalities = Annotated[
    str,
    Field(default="", description="In commands, name only these modalities, as in `color,object`."),
]
TableFrame = Annotated[
    str, Field(default="table", description="The tf frame of the table top, with z up.")
]
Automatic = Annotated[
    bool,
    Field(default=True, description="Capture a scene when the table has changed and is static."),
]
BodyPath = Annotated[
    str, Field(default="", description="A YAML file of joints and ranges. Unset: the iCub's.")
]
FeatureSet = Annotated[
    str, Field(default="default", description="The feature extractor: default or dinov2.")
]


def to_ros_parameters(model: BaseModel) -> dict[str, Any]:
    """Return the fields of `model`, with lists of pairs flattened: ROS has no nested arrays."""
    parameters = model.model_dump(mode="json")
    for name, value in parameters.items():
        if value and isinstance(value, list) and isinstance(value[0], list):
            parameters[name] = [item for pair in value for item in pair]
    return parameters
