"""Seeded scene sampling: the objects on the table, the attended object and the action on it."""

import colorsys
import itertools
import math
from collections.abc import Container, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mhng_ros.errors import InputError
from mhng_ros.model.arrays import Floats, Ints
from mhng_ros.sim.layout import REGION_CENTERS, REGION_RADIUS, ROBOT_PLACEMENTS

ACTIONS = ("reach", "touch", "grasp")
# (minimum width, maximum width, height / width). Widths are in metres.
SHAPES = {"box": (0.040, 0.048, 1.0), "ball": (0.044, 0.054, 1.0), "cup": (0.043, 0.051, 1.1)}
HUES = {"red": 0.0, "green": 1 / 3, "blue": 0.63}
HELD_OUT_APPEARANCE = ("box", "green")  # Occurs in no training scene.
MAX_SCENES = 100_000
# The minimum angle between two objects' outlines from either eye, in radians: about 5 pixels.
MIN_ANGULAR_GAP = 0.015

# Situations that are reserved for testing, besides those with HELD_OUT_APPEARANCE.
_RESERVED_SITUATION_COUNT = 6
_BLOCK_SIZE = 36  # Training scenes are balanced in blocks of this size.
_MAX_DISTINCT_BLOCKS = 30  # Later blocks are repeats, because annealing is slow.


class Situation(NamedTuple):
    """The ground-truth meaning of a sentence. The fields are the modality names in `Truth`."""

    action: str
    position: str
    object: str
    color: str


@dataclass(frozen=True)
class SceneObject:
    """One object on the table. Lengths are in metres, and `rgb` is in [0, 1]."""

    region: str
    shape: str
    color: str
    x: float
    y: float
    yaw: float
    width: float
    height: float
    rgb: tuple[float, float, float]

    def __str__(self) -> str:
        return f"{self.region} {self.color} {self.shape}"

    @property
    def center(self) -> Floats:
        return np.array([self.x, self.y, self.height / 2])

    @property
    def labels(self) -> dict[str, str]:
        """The object's label in each modality that describes it."""
        return {"position": self.region, "object": self.shape, "color": self.color}


@dataclass(frozen=True)
class Scene:
    """The objects on the table and the action on `objects[0]`, the attended object."""

    name: str
    index: int
    split: str
    action: str
    objects: tuple[SceneObject, ...]

    def __str__(self) -> str:
        return ", ".join(map(str, self.objects))

    @property
    def attended_object(self) -> SceneObject:
        return self.objects[0]

    @property
    def labels(self) -> dict[str, str]:
        """The label in each modality. The keys and their order are stored in `Truth` messages."""
        return {"action": self.action, **self.attended_object.labels}

    @property
    def situation(self) -> Situation:
        return Situation(**self.labels)


def _is_held_out(situation: Situation) -> bool:
    return (situation.object, situation.color) == HELD_OUT_APPEARANCE


SITUATIONS = [
    Situation(*labels) for labels in itertools.product(ACTIONS, REGION_CENTERS, SHAPES, HUES)
]
# (situation_count, 4): the label indices of each of SITUATIONS.
_LABEL_INDICES = np.array(
    list(np.ndindex(len(ACTIONS), len(REGION_CENTERS), len(SHAPES), len(HUES)))
)


def sample_scenes(train_count: int = 30, test_count: int = 10, seed: int = 0) -> list[Scene]:
    """Return training scenes, then test scenes whose situations occur in no training scene.

    No training scene contains a green box, and the first test scene attends to one.
    """
    if train_count < 1 or test_count < 0 or train_count + test_count > MAX_SCENES or seed < 0:
        raise InputError(
            f"Cannot sample {train_count} training and {test_count} test scenes with seed {seed}. "
            f"Expected at least 1 training scene, at most {MAX_SCENES:,} scenes in total, and no "
            "negative value."
        )
    rng = np.random.default_rng(seed)
    situations = [SITUATIONS[index] for index in _sample_training_indices(train_count, rng)]
    situations += itertools.islice(_iter_novel_situations(set(situations), rng), test_count)
    scenes = []
    for index, situation in enumerate(situations):
        split = "train" if index < train_count else "test"
        objects = _sample_objects(situation, int(rng.integers(1, 4)), split, rng)
        scenes.append(Scene(str(index), index, split, situation.action, objects))
    return scenes


def sample_novel_scenes(
    known_situations: Container[tuple[str, ...]], scene_count: int, seed: int
) -> list[Scene]:
    """Return scenes of three objects whose situations are not in `known_situations`."""
    if not 1 <= scene_count <= MAX_SCENES or seed < 0:
        raise InputError(
            f"Cannot sample {scene_count} scenes with seed {seed}. Expected 1 to {MAX_SCENES:,} "
            "scenes and a non-negative seed."
        )
    rng = np.random.default_rng([seed, 1])
    situations = itertools.islice(_iter_novel_situations(known_situations, rng), scene_count)
    scenes = []
    for index, situation in enumerate(situations):
        objects = _sample_objects(situation, 3, "test", rng)
        scenes.append(Scene(f"command-{index}", index, "test", situation.action, objects))
    return scenes


def may_occlude(first: SceneObject, second: SceneObject) -> bool:
    """Return whether the bounding spheres are within MIN_ANGULAR_GAP in either robot's view."""
    radii = [_compute_bounding_radius(first), _compute_bounding_radius(second)]
    for placement in ROBOT_PLACEMENTS.values():
        rays = np.array([first.center, second.center]) - placement.eye_position
        distances = np.linalg.norm(rays, axis=1)
        separation = math.acos(rays[0] @ rays[1] / distances.prod())
        if separation < np.arcsin(radii / distances).sum() + MIN_ANGULAR_GAP:
            return True
    return False


def _compute_bounding_radius(scene_object: SceneObject) -> float:
    width = scene_object.width
    base_diagonal = {"ball": 0.0, "cup": width, "box": math.sqrt(2) * width}[scene_object.shape]
    return math.hypot(base_diagonal, scene_object.height) / 2


def _sample_objects(
    situation: Situation, object_count: int, split: str, rng: np.random.Generator
) -> tuple[SceneObject, ...]:
    """Sample the attended object and its distractors, in distinct regions and unoccluded."""
    appearances = [
        appearance
        for appearance in itertools.product(SHAPES, HUES)
        if split == "test" or appearance != HELD_OUT_APPEARANCE
    ]
    free_regions = [region for region in REGION_CENTERS if region != situation.position]
    labels = [(situation.position, situation.object, situation.color)] + [
        (free_regions[index], *appearances[rng.integers(len(appearances))])
        for index in rng.permutation(len(free_regions))[: object_count - 1]
    ]
    while True:
        objects = tuple(_sample_object(*object_labels, rng) for object_labels in labels)
        if not any(itertools.starmap(may_occlude, itertools.combinations(objects, 2))):
            return objects


def _sample_object(region: str, shape: str, color: str, rng: np.random.Generator) -> SceneObject:
    min_width, max_width, aspect_ratio = SHAPES[shape]
    width = rng.uniform(min_width, max_width)
    radius, angle = REGION_RADIUS * math.sqrt(rng.random()), rng.uniform(0, math.tau)
    hue = (HUES[color] + rng.uniform(-0.015, 0.015)) % 1
    return SceneObject(
        region,
        shape,
        color,
        x=REGION_CENTERS[region][0] + radius * math.cos(angle),
        y=REGION_CENTERS[region][1] + radius * math.sin(angle),
        yaw=rng.uniform(0, math.tau),
        width=width,
        height=width * aspect_ratio,
        rgb=colorsys.hsv_to_rgb(hue, rng.uniform(0.8, 1.0), rng.uniform(0.6, 0.95)),
    )


def _sample_training_indices(scene_count: int, rng: np.random.Generator) -> Ints:
    """Return indices into SITUATIONS, with balanced counts of labels and of label pairs."""
    candidates = np.flatnonzero([not _is_held_out(situation) for situation in SITUATIONS])
    candidates = rng.permutation(candidates)[:-_RESERVED_SITUATION_COUNT]
    sizes = [min(_BLOCK_SIZE, scene_count - start) for start in range(0, scene_count, _BLOCK_SIZE)]
    blocks = [_anneal_block(candidates, size, rng) for size in sizes[:_MAX_DISTINCT_BLOCKS]]
    return np.resize(np.concatenate(blocks), scene_count)


def _anneal_block(candidates: Ints, block_size: int, rng: np.random.Generator) -> Ints:
    """Select `block_size` of `candidates` by annealed Gibbs sampling, minimizing shared labels."""
    shared_counts = (_LABEL_INDICES[candidates, None] == _LABEL_INDICES[candidates]).sum(axis=2)
    # Summed over the block, these costs are the squared counts of labels and of label pairs.
    label_costs = shared_counts
    pair_costs = shared_counts * (shared_counts - 1) / 2 + 3 * np.eye(len(candidates))
    selection = rng.integers(len(candidates), size=block_size)
    for temperature in np.geomspace(0.6, 0.05, 100):
        # The label term dominates only at low temperature, because it freezes the chain.
        costs = (pair_costs + 0.02 / temperature**2 * label_costs) / temperature
        energies = costs[selection].sum(axis=0)
        for index, noise in enumerate(rng.gumbel(size=(block_size, len(candidates)))):
            energies -= costs[selection[index]]
            selection[index] = np.argmin(energies - noise)
            energies += costs[selection[index]]
    return candidates[selection]


def _iter_novel_situations(
    known_situations: Container[tuple[str, ...]], rng: np.random.Generator
) -> Iterator[Situation]:
    """Cycle through the unknown situations. Each cycle is shuffled and starts with a green box."""
    novel = [situation for situation in SITUATIONS if situation not in known_situations]
    if not novel:
        raise InputError(
            f"The training scenes cover every situation ({len(SITUATIONS)}), so none is novel. "
            "Train on fewer scenes."
        )
    while True:
        shuffled = [novel[index] for index in rng.permutation(len(novel))]
        first = max(shuffled, key=_is_held_out)
        yield first
        yield from (situation for situation in shuffled if situation != first)
