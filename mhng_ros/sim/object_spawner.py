"""Spawns a scene's objects in Gazebo, and tracks the contacts with them."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from mhng_ros.sim import gazebo
from mhng_ros.sim.action_classifier import Contact
from mhng_ros.sim.scenes import SceneObject
from mhng_ros.sim.world import CONTACT_TOPIC, WORLD_NAME, render_objects_model

_MODEL_NAME = "objects"


class ObjectSpawner:
    """Gazebo applies a request asynchronously: poll `has_objects` for its completion."""

    def __init__(self, client: gazebo.Client) -> None:
        self._client = client
        # Pair of collision names -> (stamp, point) of their latest contact.
        self._latest_contacts: dict[tuple[str, str], tuple[int, Any]] = {}
        client.subscribe(CONTACT_TOPIC, "Contacts", self._on_contacts)

    def remove_objects(self) -> None:
        if self.has_objects():
            model_type = gazebo.load_message_type("Entity").MODEL
            self._client.call_service(
                f"/world/{WORLD_NAME}/remove", "Entity", name=_MODEL_NAME, type=model_type
            )

    def spawn_objects(self, objects: Sequence[SceneObject]) -> None:
        """Request `objects`. The table must be empty."""
        self._latest_contacts = {}
        sdf = render_objects_model(_MODEL_NAME, objects)
        self._client.call_service(f"/world/{WORLD_NAME}/create", "EntityFactory", sdf=sdf)

    def has_objects(self) -> bool:
        scene_graph = self._client.call_service(
            f"/world/{WORLD_NAME}/scene/graph", "Empty", response_type="StringMsg"
        )
        return f'"{_MODEL_NAME} (' in scene_graph

    def get_contacts(self, robot: str, min_stamp: int) -> list[Contact]:
        """Return the contacts of `robot` with the objects from `min_stamp` (nanoseconds) on."""
        contacts = []
        for collision_names, (stamp, point) in self._latest_contacts.copy().items():
            # A collision's name is model::link::collision, and an object's link is its index.
            (_, object_index, _), (model, link, _) = sorted(
                (name.split("::") for name in collision_names),
                key=lambda parts: parts[0] != _MODEL_NAME,
            )
            if model == robot and stamp >= min_stamp:
                position = np.array([point.x, point.y, point.z])
                contacts.append(Contact(int(object_index), robot, link, position))
        return contacts

    def _on_contacts(self, message: Any) -> None:
        stamp = gazebo.get_stamp_ns(message)
        for contact in message.contact:
            collision_names = contact.collision1.name, contact.collision2.name
            self._latest_contacts[collision_names] = stamp, contact.position[0]
