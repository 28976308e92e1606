"""The robots' names, and the ROS namespace of an agent."""

import re

ROBOTS = ("robot_a", "robot_b")
ROS_TOKEN_PATTERN = r"[A-Za-z](_?[A-Za-z0-9])*"


def get_agent_namespace(agent_name: str) -> str:
    """Return `agent_name` if it is a valid ROS name token, or else a hexadecimal encoding of it."""
    if re.fullmatch(ROS_TOKEN_PATTERN, agent_name):
        return agent_name
    return f"agent_{agent_name.encode().hex()[:100]}"
