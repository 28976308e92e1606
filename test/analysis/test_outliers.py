import numpy as np
import pytest

from mhng_ros.analysis.outliers import find_outlier_cells

GENERATORS = {
    "normal": lambda rng, shape: rng.normal(size=shape),
    "lognormal": lambda rng, shape: rng.lognormal(0, 2, shape),
    "cauchy": lambda rng, shape: rng.standard_cauchy(shape),
    "sparse": lambda rng, shape: rng.lognormal(0, 1, shape) * (rng.random(shape) < 0.01),
    "counts": lambda rng, shape: 1.0 * rng.poisson(rng.lognormal(-2, 2, shape[1]), shape),
    "one-hot": lambda rng, shape: np.eye(*shape) + rng.normal(0, 1e-3, shape),
    "constant": lambda rng, shape: np.ones(shape),
}


@pytest.mark.parametrize("row_count", [30, 1000])
@pytest.mark.parametrize("distribution", GENERATORS)
def test_ordinary_features_have_no_outliers(distribution, row_count):
    features = GENERATORS[distribution](np.random.default_rng(0), (row_count, 300))
    assert len(find_outlier_cells(features)[0]) == 0


@pytest.mark.parametrize(
    "cells",
    [
        {(3, 0): -999},
        {(3, 0): 9999, (50, 0): 9999, (70, 0): -999},
        {(5, 0): -999, (5, 1): -999, (5, 2): -1e7},
    ],
)
def test_sentinels_are_found_among_columns_of_different_scales(cells):
    features = np.random.default_rng(0).normal(size=(100, 3)) * [1, 0.01, 1000]
    features[:2] = np.nan
    for cell, value in cells.items():
        features[cell] = value
    assert set(zip(*find_outlier_cells(features), strict=True)) == set(cells)


def test_a_sentinel_is_found_in_sparse_features():
    features = GENERATORS["sparse"](np.random.default_rng(0), (1000, 50))
    features[7, 9] = -999
    assert np.transpose(find_outlier_cells(features)).tolist() == [[7, 9]]
