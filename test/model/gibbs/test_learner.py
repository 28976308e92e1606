"""The whole Gibbs sweep, against exact enumeration, a Geweke test and the naive reference."""

from itertools import combinations, product

import numpy as np
import pytest
from games import make_single_object_scenes
from naive import NaiveAgent, compute_gaussian_posterior
from scipy import stats
from scipy.special import gammaln, softmax

from mhng_ros import Agent, load_settings, read_table, synthesize
from mhng_ros.game.acceptance import compute_acceptance_probability
from mhng_ros.game.parts import make_learner
from mhng_ros.model.observations import Observations

# Priors weak enough for a short chain to mix.
SETTINGS = {
    "preset": "paper",
    "categories": 2,
    "vocabulary": 2,
    "word_estimate": "draw",
    "category_prior": 2.0,
    "word_prior": 0.3,
    "mean_prior": 0.5,
    "scatter_prior": 0.6,
    "count_prior": 0.7,
}
# Two scenes. The first has an unattended object, in row 1.
OBSERVATIONS = Observations(
    {"size": np.array([[-1.0], [-0.7], [0.9]]), "shade": np.array([[0.3], [-1.2], [0.5]])},
    scene_of_row=np.array([0, 0, 1]),
    attended=np.array([0, 2]),
)
WORDS = np.array([[0, 1], [1, 0]])


def make_learner_in_state(observations, settings, categories, orders, words):
    learner = make_learner(observations, settings, settings.vocabulary)
    state = {"categories": categories, "scene_orders": orders, "held": words}
    learner.load_state(learner.to_state() | state)
    return learner


def compute_log_polya(counts, prior):
    total = prior * len(counts)
    terms = gammaln(counts + prior) - gammaln(prior)
    return terms.sum() + gammaln(total) - gammaln(total + counts.sum())


def compute_log_marginal(members):
    """Return the marginal log likelihood of `members`, as a product of Student predictives."""
    total = 0.0
    for index, row in enumerate(members):
        mean, kappa, scatter, degrees_of_freedom = compute_gaussian_posterior(
            members[:index], SETTINGS["mean_prior"], SETTINGS["scatter_prior"]
        )
        scale = np.sqrt(scatter[0, 0] * (kappa + 1) / (kappa * degrees_of_freedom))
        total += stats.t.logpdf(row[0], degrees_of_freedom, mean[0], scale)
    return total


def compute_indicators(categories, orders):
    """Return which rows share a category in each slot, and whether the scenes share an order."""
    same_category = [categories[a] == categories[b] for a, b in combinations(range(3), 2)]
    return [*np.ravel(same_category), orders[0][0] == orders[1][0]]


@pytest.fixture(scope="module")
def exact_probabilities():
    log_joints, outcomes = [], []
    for labels, orders in product(product([0, 1], repeat=6), product([(0, 1), (1, 0)], repeat=2)):
        categories, word_counts, log_joint = np.reshape(labels, (3, 2)), np.zeros((2, 2, 2)), 0.0
        for scene, position in product(range(2), range(2)):
            slot = orders[scene][position]
            word_counts[
                slot, categories[OBSERVATIONS.attended[scene], slot], WORDS[scene, position]
            ] += 1
        for slot, values in enumerate(OBSERVATIONS.features.values()):
            sizes = np.bincount(categories[:, slot], minlength=2)
            log_joint += compute_log_polya(sizes, SETTINGS["category_prior"] / 2)
            for category in range(2):
                log_joint += compute_log_marginal(values[categories[:, slot] == category])
                log_joint += compute_log_polya(word_counts[slot, category], SETTINGS["word_prior"])
        log_joints.append(log_joint)
        outcomes.append(compute_indicators(categories, orders))
    return softmax(log_joints) @ np.array(outcomes)


def make_initial_state():
    return np.zeros((3, 2), dtype=int), np.array([[0, 1], [0, 1]]), WORDS


def test_the_chain_has_the_enumerated_posterior(exact_probabilities):
    rng, samples = np.random.default_rng(0), []
    learner = make_learner_in_state(OBSERVATIONS, load_settings(**SETTINGS), *make_initial_state())
    for _ in range(8000):
        learner.learn(learner.taught, rng)
        samples.append(compute_indicators(learner.categories, learner.get_scene_orders()))
    assert np.mean(samples, axis=0) == pytest.approx(exact_probabilities, abs=0.035)


def test_the_naive_reference_has_the_enumerated_posterior_too(exact_probabilities):
    naive = NaiveAgent(
        OBSERVATIONS, load_settings(**SETTINGS), *make_initial_state(), np.random.default_rng(0)
    )
    samples = []
    for _ in range(2500):
        naive.learn()
        categories = np.array(
            [[naive.categories[row, slot] for slot in (0, 1)] for row in range(3)]
        )
        samples.append(compute_indicators(categories, naive.orders))
    assert np.mean(samples, axis=0) == pytest.approx(exact_probabilities, abs=0.06)


def sample_gaussian_rows(categories, rng):
    rows = np.empty((len(categories), 2))
    for category in range(2):
        covariance = stats.invwishart.rvs(4, SETTINGS["scatter_prior"] * np.eye(2), 1, rng)
        factor, members = np.linalg.cholesky(covariance), categories == category
        mean = rng.normal(size=2) / np.sqrt(SETTINGS["mean_prior"])
        rows[members] = (mean + rng.normal(size=(members.sum(), 2))) @ factor.T
    return rows


def sample_inter_csl(scene_count, rng):
    weights = rng.dirichlet([SETTINGS["category_prior"] / 2] * 2, size=2)
    categories = (rng.random((scene_count, 2)) < weights[:, 1]).astype(int)
    orders = rng.permuted(np.tile([0, 1], (scene_count, 1)), axis=1)
    theta = rng.dirichlet([SETTINGS["word_prior"]] * 2, size=(2, 2))
    probabilities = theta[orders, np.take_along_axis(categories, orders, axis=1), 1]
    features = [sample_gaussian_rows(column, rng) for column in categories.T]
    return (
        features,
        categories,
        orders,
        (rng.random(probabilities.shape) < probabilities).astype(int),
    )


def sample_inter_mdm(scene_count, rng):
    words = rng.integers(2, size=(scene_count, 1))
    theta = rng.dirichlet([SETTINGS["word_prior"]] * 2, size=2)
    categories = (rng.random((scene_count, 1)) < theta[words, 1]).astype(int)
    phi = rng.dirichlet([SETTINGS["count_prior"]] * 3, size=(2, 2))
    features = [rng.multinomial(2, bins[categories[:, 0]]) * 1.0 for bins in phi]
    return features, categories, np.zeros((scene_count, 1), dtype=int), words


def compute_statistics(features, categories, orders, words):
    """Return statistics of the joint state that are invariant to relabelling the categories."""
    same_category = categories[:, None] == categories
    by_slot = np.take_along_axis(words, orders.argsort(axis=1), axis=1)
    same_word = by_slot[:, None] == by_slot
    similarities = [np.exp(-np.abs(x[:, None] - x).sum(axis=2))[..., None] for x in features]
    parts = [
        same_category,
        same_category & same_word,
        same_word,
        *(same_category * similarity for similarity in similarities),
    ]
    return np.concatenate([part.mean(axis=(0, 1)) for part in parts])


@pytest.mark.parametrize(
    ("model", "sample_prior"), [("inter-csl", sample_inter_csl), ("inter-mdm", sample_inter_mdm)]
)
def test_geweke_sweeps_preserve_the_joint_distribution(model, sample_prior):
    """Each chain starts at an exact sample of the model, so the samples are independent."""
    rng, settings, changes = np.random.default_rng(0), load_settings(model=model, **SETTINGS), []
    for _ in range(1200):
        features, categories, orders, words = sample_prior(5, rng)
        observations = make_single_object_scenes(dict(zip("ab", features, strict=True)))
        learner = make_learner_in_state(observations, settings, categories, orders, words)
        for _ in range(3):
            learner.learn(learner.taught, rng)
        after = compute_statistics(features, learner.categories, learner.get_scene_orders(), words)
        changes.append(after - compute_statistics(features, categories, orders, words))
    assert np.any(changes)
    assert (np.abs(np.mean(changes, axis=0)) <= 3.5 * stats.sem(changes)).all()


@pytest.mark.parametrize("mec", [True, False])
def test_proposal_and_acceptance_probabilities_equal_the_naive_reference(mec):
    observations = read_table(synthesize(objects=3, test_scenes=0)).views["robot_a"].observations
    agent = Agent("robot_a", observations, load_settings(preset="paper", mec=mec))
    naive = NaiveAgent.from_agent(agent, np.random.default_rng(0))
    proposed = np.random.default_rng(1).integers(13, size=(30, 4))

    proposal_probabilities = np.exp(agent.learner.compute_log_word_probabilities(proposed))
    acceptance = compute_acceptance_probability("mh", agent.learner, proposed)
    assert acceptance.min() < 0.2
    for cell, word in np.ndenumerate(proposed):
        assert proposal_probabilities[cell] == pytest.approx(
            naive.compute_word_probabilities(*cell)[word]
        )
        assert acceptance[cell] == pytest.approx(naive.compute_acceptance_probability(*cell, word))
