"""Word ARI of the default learner on two-view data, for each acceptance rule."""

import sys
import time
from collections.abc import Callable
from pathlib import Path

import click
import numpy as np
import pandas as pd
from scipy.io import loadmat
from scipy.ndimage import rotate
from scipy.sparse import csr_array
from sklearn.cluster import SpectralClustering
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import minmax_scale

import mhng_ros as mhng
from mhng_ros.data.table import Table

sys.path.append(str(Path(__file__).parents[1] / "test/helpers"))
import two_views

Views = tuple[np.ndarray, np.ndarray, np.ndarray]  # Two views, and the labels.
Loader = Callable[[np.random.Generator], Views]


def load_mfeat(directory: Path) -> Views:
    fourier, pixels = (pd.read_csv(directory / f"mfeat-{v}.csv.gz").values for v in ("fou", "pix"))
    return fourier[:, :-1], pixels[:, :-1], fourier[:, -1].astype(int)


def load_aloi(directory: Path) -> Views:
    arrays = np.load(directory / "aloi-100.npz")
    return arrays["color_similarity"], arrays["rgb_histogram"], arrays["labels"]


def load_mnist(directory: Path) -> Views:
    arrays = np.load(directory / "mnist-10k.npz")
    images = arrays["images"].reshape(-1, 28, 28).astype(float)
    rotated = rotate(images, 45, axes=(1, 2), reshape=False, order=1)
    return images.reshape(-1, 784), rotated.reshape(-1, 784), arrays["labels"]


def load_matlab_views(path: Path) -> Views:
    """Return the first two views in the cell array `X`, and the labels `y`."""
    arrays = loadmat(path)
    first, second = (csr_array(view).toarray() for view in arrays["X"].ravel()[:2])
    return first, second, arrays["y"].ravel()


def make_loaders(directory: Path | None, matlab_paths: tuple[Path, ...]) -> dict[str, Loader]:
    if matlab_paths:
        return {path.stem: lambda _, path=path: load_matlab_views(path) for path in matlab_paths}
    loaders: dict[str, Loader] = {
        "Overlap": two_views.sample_overlap,
        "Complementary": two_views.sample_complementary,
        "Wine": two_views.load_wine,
        "Digits, same rows": two_views.load_same_digits,
        "Digit halves": two_views.load_digit_halves,
        "Digit pairs": two_views.sample_digit_pairs,
    }
    if directory:
        loaders["mfeat"] = lambda _: load_mfeat(directory)
        loaders["ALOI"] = lambda _: load_aloi(directory)
        loaders["MNIST"] = lambda _: load_mnist(directory)
    return loaders


def cluster_centrally(first: np.ndarray, second: np.ndarray, labels: np.ndarray) -> float:
    """Return the ARI of spectral clustering of both views, given the number of classes."""
    views = [minmax_scale(view) for view in (first, second)]
    points = np.hstack([view / np.sqrt(view.var(axis=0).sum()) for view in views])
    model = SpectralClustering(len(set(labels)), affinity="nearest_neighbors", random_state=0)
    return adjusted_rand_score(labels, model.fit_predict(points))


def measure_rule(table: Table, rule: str, seed: int) -> dict[str, float]:
    # A mute agent's words do not change, so one round is enough.
    settings = mhng.load_settings(acceptance=rule, seed=seed, rounds=1 if rule == "never" else None)
    start_time = time.process_time()
    run = mhng.play(table, settings)
    seconds, scores = time.process_time() - start_time, mhng.score_run(run)
    figures = {
        f"{rule} {name} {agent[-1]}": agent_scores[name]
        for agent, agent_scores in scores["by_agent"].items()
        for name in ("word_ari", "test_word_ari")
        if name in agent_scores
    }
    if rule == "mh":
        names = ("words", "rounds", "settled", "agreement", "independent_agreement")
        figures |= {name: scores[name] for name in names} | {"CPU s": seconds}
    return figures


@click.command()
@click.argument("matlab_paths", nargs=-1, type=Path)
@click.option("--data", type=Path, help="A directory with the mfeat, ALOI and MNIST files.")
@click.option("--only", multiple=True, help="The name of a data set. Repeatable.")
@click.option("--rules", default="never,mh,joint,always,central", show_default=True)
@click.option("--seeds", default=10, show_default=True)
@click.option("--test-fraction", default=0.0, show_default=True)
def main(
    matlab_paths: tuple[Path, ...],
    data: Path | None,
    only: tuple[str, ...],
    rules: str,
    seeds: int,
    test_fraction: float,
) -> None:
    """Print means over the seeds, for the built-in data sets or for MATLAB_PATHS."""
    for name, load_views in make_loaders(data, matlab_paths).items():
        if only and name not in only:
            continue
        rows = []
        for seed in range(seeds):
            views = load_views(np.random.default_rng(seed))
            table = mhng.read_table(two_views.make_two_view_table(*views, seed, test_fraction))
            rows.append({})
            for rule in rules.split(","):
                if rule != "central":
                    rows[-1] |= measure_rule(table, rule, seed)
                elif seed == 0 or len(views[2]) < 5000:
                    rows[-1]["central"] = cluster_centrally(*views)
        means = pd.DataFrame(rows, dtype=float).mean()
        print(f"{name}:", ", ".join(f"{key} {mean:.3f}" for key, mean in means.items()), flush=True)


if __name__ == "__main__":
    main()
