"""Configures the ROS middleware for `network:=local|subnet`, through environment variables.

ROS_AUTOMATIC_DISCOVERY_RANGE=LOCALHOST is not enough for `local`: rmw_fastrtps then adds a UDP
transport that binds 0.0.0.0, and it answers any host that names this one as a static peer.
"""

import os
from importlib.resources import files
from pathlib import Path
from typing import Literal
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from mhng_ros.errors import InputError

Network = Literal["local", "subnet"]

# Tells a node process which network to configure before ROS has parsed its parameters.
NETWORK_VARIABLE = "_MHNG_NETWORK"
PROFILE_VARIABLE = "FASTRTPS_DEFAULT_PROFILES_FILE"
FAST_DDS_MIDDLEWARES = ("rmw_fastrtps_cpp", "rmw_fastrtps_dynamic_cpp")

# A user who has set one of these is warned that `local` overrides it.
_LOCAL_OVERRIDES = {
    "ROS_STATIC_PEERS": "",
    "ROS_DISCOVERY_SERVER": "",
    "FASTDDS_ENVIRONMENT_FILE": "",
    # Applies only if Fast DDS rejects the profile, and then leaves it without any socket.
    "FASTDDS_BUILTIN_TRANSPORTS": "SHM",
}
_ENVIRONMENTS = {
    "local": {
        "ROS_AUTOMATIC_DISCOVERY_RANGE": "SYSTEM_DEFAULT",  # The profile alone decides.
        "SKIP_DEFAULT_XML_FILE": "1",  # A file in the working directory would replace the profile.
        **_LOCAL_OVERRIDES,
    },
    "subnet": {"ROS_AUTOMATIC_DISCOVERY_RANGE": "SUBNET"},
}
# The elements of a Fast DDS profile that choose transports, peers or a discovery server.
_NETWORK_TAGS = {
    "builtinTransports",
    "useBuiltinTransports",
    "userTransports",
    "initialPeersList",
    "discoveryProtocol",
    "discoveryServersList",
    "metatrafficUnicastLocatorList",
    "metatrafficMulticastLocatorList",
    "defaultMulticastLocatorList",
    "multicastLocatorList",
}


def get_network_environment(network: Network) -> dict[str, str]:
    """Return the variables that `network` overrides, except PROFILE_VARIABLE."""
    # rcl lets ROS_LOCALHOST_ONLY take precedence over the discovery range.
    return {NETWORK_VARIABLE: network, "ROS_LOCALHOST_ONLY": "", **_ENVIRONMENTS[network]}


def format_override_warning(network: Network) -> str:
    """Return a warning that names the user's variables that `network` overrides, or ""."""
    names = [
        name for name, value in _LOCAL_OVERRIDES.items() if (os.getenv(name) or value) != value
    ]
    if network != "local" or not names:
        return ""
    return f"network:=local ignores {', '.join(names)}. Set network:=subnet to apply the setting."


def check_middleware(network: Network, middleware: str) -> None:
    """Raise InputError if the RMW implementation `middleware` cannot provide `network`."""
    if network == "local" and middleware not in FAST_DDS_MIDDLEWARES:
        raise InputError(
            f"network:=local can restrict only Fast DDS to loopback, but the middleware is "
            f"{middleware}. Set RMW_IMPLEMENTATION={FAST_DDS_MIDDLEWARES[0]}, or set "
            "network:=subnet and restrict the middleware in its own configuration."
        )


def check_environment(network: Network) -> None:
    """Raise InputError if the user's middleware or profile file would make every node fail."""
    if middleware := os.getenv("RMW_IMPLEMENTATION"):
        check_middleware(network, middleware)
    if network == "local" and (profile_path := os.getenv(PROFILE_VARIABLE)):
        _read_profile(profile_path)


def prepare_profile(network: Network, directory: Path, *, restartable: bool = False) -> str:
    """Return the path of the Fast DDS profile for `network`, which may be written to `directory`.

    It is based on the user's file in PROFILE_VARIABLE, or else on a packaged one.
    restartable: choose the packaged profile for nodes that may be killed and restarted.
    """
    packaged_name = "fastdds-restartable.xml" if restartable else "fastdds.xml"
    base_path = os.getenv(PROFILE_VARIABLE) or str(files("mhng_ros.config") / packaged_name)
    if network == "subnet":
        return base_path
    path = directory / packaged_name
    ElementTree.ElementTree(build_local_profile(base_path)).write(path, encoding="utf-8")
    return str(path)


def build_local_profile(base_path: str) -> Element:
    """Return the profile in `base_path`, with the network elements of fastdds-local.xml."""
    root = _read_profile(base_path)
    for parent in list(root.iter()):
        parent[:] = [child for child in parent if child.tag not in _NETWORK_TAGS]
    for locator in root.iterfind(".//locator/udpv4"):  # With no address, it gets 127.0.0.1.
        locator[:] = [child for child in locator if child.tag != "address"]
    profiles = next(root.iter("profiles"), None)  # The root is <profiles> or <dds>.
    if profiles is None:
        profiles = ElementTree.SubElement(root, "profiles")
    transports, participant = _read_profile(str(files("mhng_ros.config") / "fastdds-local.xml"))
    profiles.insert(0, transports)  # A transport must be declared before it is used.
    if default_participants := profiles.findall("participant[@is_default_profile='true']"):
        _merge_children(participant, default_participants[-1])  # Fast DDS uses the last one.
    else:
        profiles.append(participant)
    return root


def _read_profile(path: str) -> Element:
    try:
        root = ElementTree.parse(path).getroot()
    except (OSError, ElementTree.ParseError) as error:
        raise InputError(f"{PROFILE_VARIABLE}={path} cannot be read as XML: {error}") from error
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]  # Fast DDS does not accept prefixed tags.
    return root


def _merge_children(source: Element, target: Element) -> None:
    for child in source:
        if (existing_child := target.find(child.tag)) is None:
            target.append(child)
        else:
            _merge_children(child, existing_child)
