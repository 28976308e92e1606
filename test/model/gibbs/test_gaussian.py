import numpy as np
import pytest
from naive import compute_gaussian_posterior
from scipy import stats

from mhng_ros.model.gibbs import gaussian
from mhng_ros.model.gibbs.gaussian import GaussianFamily

VALUES = np.random.default_rng(0).normal([2, -1, 0], [1, 0.3, 2], (12, 3))
CATEGORIES = np.repeat([0, 1], [9, 3])


def make_family():
    return GaussianFamily(VALUES, category_count=3, mean_prior=0.5, scatter_prior=0.7)


def compute_moments(factor, offset):
    return np.linalg.solve(factor.T, offset), np.linalg.inv(factor @ factor.T)


@pytest.mark.parametrize("category", [0, 1, 2], ids=["many members", "few", "none"])
def test_samples_follow_the_gaussian_inverse_wishart_posterior(category):
    rng, family = np.random.default_rng(1), make_family()
    gaussians = [family.sample_parameters(CATEGORIES, rng) for _ in range(3000)]
    actual = [
        compute_moments(g.precision_factors[category], g.offsets[category]) for g in gaussians
    ]

    posterior_mean, kappa, scatter, degrees_of_freedom = compute_gaussian_posterior(
        VALUES[category == CATEGORIES], 0.5, 0.7
    )
    covariances = stats.invwishart.rvs(degrees_of_freedom, scatter, 3000, rng)
    expected = [(rng.multivariate_normal(posterior_mean, cov / kappa), cov) for cov in covariances]
    samples = [
        np.array([[*mean, *cov.flat] for mean, cov in pairs]) for pairs in (actual, expected)
    ]
    for column in zip(samples[0].T, samples[1].T, strict=True):
        assert stats.ks_2samp(*column).pvalue > 1e-4


def test_chunked_log_density_equals_scipy(monkeypatch):
    monkeypatch.setattr(gaussian, "MAX_CHUNK_SIZE", 50)
    gaussians = make_family().sample_parameters(CATEGORIES, np.random.default_rng(2))
    for category, actual in enumerate(gaussians.compute_log_density(VALUES).T):
        mean, covariance = compute_moments(
            gaussians.precision_factors[category], gaussians.offsets[category]
        )
        expected = stats.multivariate_normal.logpdf(VALUES, mean, covariance)
        assert actual - 1.5 * np.log(2 * np.pi) == pytest.approx(expected)


def test_incremental_update_equals_a_full_fit():
    rng, family = np.random.default_rng(3), make_family()
    categories = CATEGORIES.copy()
    for _ in range(20):
        categories[rng.integers(12)] = rng.integers(3)
        expected = make_family().compute_log_likelihood(categories, VALUES)
        assert family.compute_log_likelihood(categories, VALUES) == pytest.approx(expected)
