"""Over-segmentation: an agent splits the current words by what it observes."""

import numpy as np

from mhng_ros.model.arrays import Bools, Floats, Ints, count_pairs, renumber_labels, run_k_means

MAX_FRAGMENTS, SCENES_PER_FRAGMENT = 250, 8


def compute_fragment_count(scene_count: int) -> int:
    return min(MAX_FRAGMENTS, scene_count // SCENES_PER_FRAGMENT)


def split_by_categories(
    labels: Ints, categories: Ints, is_old: Bools, is_movable: Bools, min_size: int, max_count: int
) -> Ints:
    """Give a new label to each cell of `labels` x `categories` that has only movable scenes.

    A label stays with its cell that has the most old scenes. Larger cells are split first.
    """
    shape = (labels.max() + 1, categories.max() + 1)
    sizes = count_pairs(labels, categories, shape)
    priorities = sizes + len(labels) * count_pairs(labels[is_old], categories[is_old], shape)
    sizes[np.arange(shape[0]), priorities.argmax(axis=1)] = 0
    sizes[labels[~is_movable], categories[~is_movable]] = 0
    # New scenes of a known category join its label.
    owners = priorities.argmax(axis=0)
    is_known = (priorities == sizes) & (priorities.argmax(axis=1)[owners] == np.arange(shape[1]))
    sizes[is_known] = 0
    cells = np.argsort(-sizes.ravel(), kind="stable")[: max(max_count - shape[0], 0)]
    cells = cells[sizes.flat[cells] >= min_size]
    cell_labels = np.where(is_known, owners, np.arange(shape[0])[:, None]).ravel()
    cell_labels[cells] = shape[0] + np.arange(len(cells))
    return cell_labels[labels * shape[1] + categories]


def bisect_labels(labels: Ints, points: Floats, is_movable: Bools, count: int) -> Ints:
    """Split the label with the most movable scenes by 2-means, until there are `count` labels."""
    labels = labels.copy()
    sizes = np.bincount(labels[is_movable], minlength=labels.max() + 1).tolist()
    while len(sizes) < count and max(sizes) >= SCENES_PER_FRAGMENT:
        largest = int(np.argmax(sizes))
        scenes = np.flatnonzero((labels == largest) & is_movable)
        centered = points[scenes] - points[scenes].mean(axis=0)
        # Power iterations towards the first principal component.
        scores = centered @ centered[(centered**2).sum(axis=1).argmax()]
        for _ in range(3):
            scores = centered @ (scores @ centered)
        halves = run_k_means(centered, renumber_labels((scores > 1e-12) * 1))
        sizes[largest] = len(scenes) - int(halves.sum()) if halves.any() else 0
        if halves.any():
            labels[scenes[halves == 1]] = len(sizes)
            sizes.append(int(halves.sum()))
    return labels
