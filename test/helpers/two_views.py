"""Tables in which two agents have different views of the same objects."""

import numpy as np
import pandas as pd
from sklearn import datasets

from mhng_ros.data.columns import build_feature_frame


def make_two_view_table(first, second, labels, seed=0, test_fraction=0.0, names=("shape", "shape")):
    """Return shuffled rows for robot_a with `first` and robot_b with `second`."""
    rows = np.random.default_rng(seed).permutation(len(labels))
    split = np.where(np.arange(len(rows)) < test_fraction * len(rows), "test", "train")
    columns = {
        "scene": np.arange(len(rows)),
        "split": split,
        "label": np.asarray(labels)[rows].astype(str),
    }
    frames = [
        pd.concat(
            [
                pd.DataFrame(columns | {"agent": agent}),
                build_feature_frame({name: 1.0 * view[rows]}),
            ],
            axis=1,
        )
        for agent, name, view in zip(("robot_a", "robot_b"), names, (first, second), strict=True)
    ]
    return pd.concat(frames, ignore_index=True)


def sample_overlap(rng, scene_count=300, view_count=2):
    """Four unit Gaussians 3 apart in 6 dimensions. Each view has its own axes and noise."""
    labels = rng.integers(4, size=scene_count)
    means = np.eye(6)[labels] * 3 / np.sqrt(2)
    rotations = np.linalg.qr(rng.normal(size=(view_count, 6, 6)))[0]
    return *((means + rng.normal(size=means.shape)) @ rotation for rotation in rotations), labels


def sample_complementary(rng):
    """Six classes. One view separates `class % 2`, and the other `class // 2`."""
    labels = rng.integers(6, size=240)
    views = (8 * np.eye(4)[part] + rng.normal(size=(240, 4)) for part in (labels % 2, labels // 2))
    return *views, labels


def load_wine(_):
    features, labels = datasets.load_wine(return_X_y=True)
    return features[:, ::2], features[:, 1::2], labels


def load_same_digits(_):
    features, labels = datasets.load_digits(return_X_y=True)
    return features, features, labels


def load_digit_halves(_):
    digits = datasets.load_digits()
    return *(half.reshape(-1, 32) for half in np.split(digits.images, 2, axis=2)), digits.target


def sample_digit_pairs(rng):
    """Each image, and another image of the same digit."""
    features, labels = datasets.load_digits(return_X_y=True)
    partners = np.arange(len(labels))
    for digit in range(10):
        rows = rng.permutation(np.flatnonzero(labels == digit))
        partners[rows] = np.roll(rows, 1)
    return features, features[partners], labels
