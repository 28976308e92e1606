"""Synthetic worlds with known labels, as rows of the observation table."""

from collections.abc import Iterable, Mapping
from itertools import product

import numpy as np
import pandas as pd

from mhng_ros.data.columns import PAPER_MODALITIES, build_feature_frame, get_modality_column
from mhng_ros.data.synthetic_config import (
    CompositionalWorld,
    HistogramWorld,
    World,
    validate_world_config,
)
from mhng_ros.errors import InputError
from mhng_ros.model.arrays import Floats, Ints

MIN_EXAMPLES = 7
HISTOGRAM_MODALITIES = ("vision", "sound", "haptic")
_MODALITIES = (*PAPER_MODALITIES, "size", "sound", "texture", "weight")


def synthesize(world: World | None = None, **knobs: object) -> pd.DataFrame:
    """Return the rows of the synthetic `world`, or of the one with the parameters `knobs`.

    `synthesize(scenes=300, categories=[5, 30], seed=1)` takes the fields of `CompositionalWorld`,
    and `synthesize(design="histograms")` those of `HistogramWorld`.
    """
    world = world or validate_world_config(knobs)
    rng = np.random.default_rng(world.seed)
    agents = [
        f"robot_{chr(ord('a') + i)}" if world.agents <= 26 else f"robot_{i:03}"
        for i in range(world.agents)
    ]
    if isinstance(world, HistogramWorld):
        views = _generate_histogram_views(world, agents, rng)
    else:
        views = _generate_compositional_views(world, agents, rng)
    frame = pd.concat(views).sort_values("scene", kind="stable", ignore_index=True)
    return drop_modalities(frame, world.lacks)


def drop_modalities(frame: pd.DataFrame, lacks: Mapping[str, Iterable[str]]) -> pd.DataFrame:
    """Return the normalized rows `frame`, with the modalities in `lacks[agent]` set to NaN."""
    frame = frame.copy() if lacks else frame
    modality_of_column = frame.columns.str.extract(r"^(.*)_[0-9]+$", expand=False)
    for agent, modalities in lacks.items():
        rows = frame["agent"] == agent
        for modality in modalities:
            if not rows.any() or modality not in modality_of_column:
                raise InputError(
                    f"{agent} cannot lack {modality}. Choose an agent from "
                    f"{', '.join(frame['agent'].unique())} and a modality from "
                    f"{', '.join(modality_of_column.dropna().unique())}."
                )
            frame.loc[rows, modality_of_column == modality] = np.nan
    return frame


def _generate_compositional_views(
    world: CompositionalWorld, agents: list[str], rng: np.random.Generator
) -> list[pd.DataFrame]:
    extra_modalities = (f"sense{i + 1}" for i in range(len(_MODALITIES), len(world.categories)))
    modalities = [*_MODALITIES, *extra_modalities][: len(world.categories)]
    attended_categories = _sample_attended_categories(world, rng)
    scene_count = len(attended_categories)
    scene = np.repeat(np.arange(scene_count), rng.integers(1, world.objects + 1, scene_count))
    attended = np.diff(scene, prepend=-1) == 1
    categories = rng.integers(world.categories, size=(len(scene), len(modalities)))
    categories[attended] = attended_categories
    # Shuffle within each scene, so that a row's index does not reveal the attended object.
    order = np.lexsort((rng.random(len(scene)), scene))
    categories, attended = categories[order], attended[order]

    columns = {"scene": scene, "attended": attended.astype(int)}
    columns["split"] = np.where(scene < world.scenes, "train", "test")
    for i, modality in enumerate(modalities):
        labels = np.array([f"{modality}{k}" for k in range(world.categories[i])], dtype=object)
        columns[get_modality_column("label", modality)] = labels[categories[:, i]]
    columns["label_action"] = np.where(attended, columns["label_action"], "")
    centers = [_sample_centers(count, world, rng) for count in world.categories]

    views = []
    for agent in agents:
        view = pd.DataFrame(columns)
        view.insert(1, "agent", agent)
        if world.tutor:
            is_taught = attended & (scene < min(world.tutor, world.scenes)) & (agent == agents[0])
            words = view.loc[is_taught].filter(like="label_").to_numpy()
            view.insert(4, "sentence", "")
            view.loc[is_taught, "sentence"] = [" ".join(sentence) for sentence in words]
        means = {modality: centers[i][categories[:, i]] for i, modality in enumerate(modalities)}
        features = _sample_features(means, world, rng)
        features["action"][~attended] = np.nan
        views.append(pd.concat([view, build_feature_frame(features)], axis=1))
    return views


def _sample_attended_categories(world: CompositionalWorld, rng: np.random.Generator) -> Ints:
    """Return (scenes + test scenes, modalities). Test combinations are novel if any exist."""
    columns = []
    for count in world.categories:
        min_size = min(MIN_EXAMPLES, world.scenes // count)
        shares = np.cumsum(np.geomspace(world.imbalance, 1, count))
        ends = np.rint(shares / shares[-1] * (world.scenes - min_size * count)).astype(int)
        sizes = min_size + np.diff(ends, prepend=0)
        columns.append(rng.permutation(np.repeat(np.arange(count), sizes)))
    training = np.column_stack(columns)
    candidates = rng.integers(world.categories, size=(world.test_scenes + 1000, len(columns)))
    trained = set(map(tuple, training.tolist()))
    novel = candidates[[tuple(row) not in trained for row in candidates.tolist()]]
    test = np.resize(novel if len(novel) else candidates, (world.test_scenes, len(columns)))
    return np.concatenate([training, test])


def _sample_centers(count: int, world: CompositionalWorld, rng: np.random.Generator) -> Floats:
    """Return (count, dimensions) random points, of which the closest two are `separation` apart."""
    centers = rng.normal(size=(1, world.dimensions))
    min_distance = np.inf
    while len(centers) < count:
        # Best-candidate sampling: otherwise one very close pair would set the scale of all.
        candidates = rng.normal(size=(4, world.dimensions))
        distances = np.linalg.norm(candidates[:, None] - centers, axis=2).min(axis=1)
        centers = np.vstack([centers, candidates[distances.argmax()]])
        min_distance = min(min_distance, distances.max())
    return centers * world.separation / min_distance


def _sample_features(
    means: dict[str, Floats], world: CompositionalWorld, rng: np.random.Generator
) -> dict[str, Floats]:
    """Return one agent's features: `means` with independent noise and a random rotation."""
    features = {}
    for modality, mean in means.items():
        rotation = np.linalg.qr(rng.normal(size=(world.dimensions, world.dimensions)))[0]
        features[modality] = (mean + rng.normal(size=mean.shape)) @ rotation
    if world.posture_columns:
        position = features["position"] / features["position"].std() / np.sqrt(world.dimensions)
        projected = position @ rng.normal(size=(world.dimensions, world.posture_columns))
        joints = 2 * world.separation * np.sin(projected / 2) + rng.normal(size=projected.shape)
        features["action"] = np.hstack([features["action"], joints])
    for i, (modality, values) in enumerate(features.items()):
        constant = np.tile(rng.normal(size=world.constant_columns), (len(values), 1))
        copies = values[:, np.arange(world.duplicate_columns) % values.shape[1]]
        scale = world.scales[i % len(world.scales)]
        features[modality] = scale * np.hstack([values, constant, copies])
    return features


def _generate_histogram_views(
    world: HistogramWorld, agents: list[str], rng: np.random.Generator
) -> list[pd.DataFrame]:
    traits = _assign_traits(world.kinds)
    example_counts = [world.examples, world.test_examples]
    classes = np.concatenate([np.tile(np.arange(world.kinds), count) for count in example_counts])
    columns = {
        "scene": np.arange(len(classes)),
        "split": np.repeat(["train", "test"], np.multiply(example_counts, world.kinds)),
        "label": [f"object{k}" for k in classes],
    }
    views = []
    for agent in agents:
        features = {}
        for trait, modality in zip(traits.T, HISTOGRAM_MODALITIES, strict=True):
            shared = rng.dirichlet(np.ones(world.bins), size=trait.max() + 1)[trait]
            specific = rng.dirichlet(np.ones(world.bins), size=world.kinds)
            frequencies = world.overlap * shared + (1 - world.overlap) * specific
            features[modality] = rng.multinomial(world.counts, frequencies[classes]).astype(float)
        views.append(pd.concat([pd.DataFrame(columns), build_feature_frame(features)], axis=1))
        views[-1].insert(1, "agent", agent)
    return views


def _assign_traits(class_count: int) -> Ints:
    """Return (class_count, 3): each object class's trait in each modality.

    No two classes share all three, and for any two modalities some classes share both. Triples
    are taken with their rotations, so that the modalities are equally informative.
    """
    levels = int(np.ceil(np.sqrt(class_count / 2)))
    triples = sorted(
        product(range(levels), repeat=3),
        key=lambda t: (len(set(t)) == 1, sum(t) % levels, min(t, t[1:] + t[:1], t[2:] + t[:2])),
    )
    return np.array(triples[:class_count])
