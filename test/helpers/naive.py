"""Inter-CSL-PGM as plain loops that follow the paper's equations.

It is the reference for the vectorized learner, in the tests and the benchmarks.
"""

from itertools import permutations

import numpy as np
from scipy import stats
from scipy.special import softmax


def compute_gaussian_posterior(members, mean_prior, scatter_prior):
    """Return m_N, kappa_N, V_N and nu_N for `members`: (row_count, feature_count)."""
    row_count, feature_count = members.shape
    average = members.mean(axis=0) if row_count else np.zeros(feature_count)
    scatter = scatter_prior * np.eye(feature_count)
    for row in members:
        scatter += np.outer(row - average, row - average)
    kappa = mean_prior + row_count
    scatter += mean_prior * row_count / kappa * np.outer(average, average)
    return row_count * average / kappa, kappa, scatter, feature_count + 2 + row_count


class NaiveAgent:
    """categories: {(row, slot): z}. orders: each scene's F. words: each scene's sentence."""

    def __init__(self, observations, settings, categories, orders, words, rng):
        self.features, self.attended = list(observations.features.values()), observations.attended
        self.settings, self.rng = settings, rng
        self.categories = {cell: z for cell, z in np.ndenumerate(categories) if z >= 0}
        self.orders, self.words = orders.tolist(), words.tolist()
        self.update_theta()

    @classmethod
    def from_agent(cls, agent, rng):
        """Return a reference agent with the categories, orders and words of `agent`."""
        learner = agent.learner
        settings = agent.settings.model_copy(update={"vocabulary": len(agent.vocabulary)})
        return cls(
            learner.observations,
            settings,
            learner.categories,
            learner.get_scene_orders(),
            learner.held,
            rng,
        )

    def get_theta_key(self, scene, slot):
        return slot, self.categories[self.attended[scene], slot]

    def update_theta(self):
        settings = self.settings
        counts = {
            (slot, category): np.full(settings.vocabulary, settings.word_prior)
            for slot in range(len(self.features))
            for category in range(settings.categories)
        }
        for scene, sentence in enumerate(self.words):
            for slot, word in zip(self.orders[scene], sentence, strict=True):
                if word >= 0:
                    counts[self.get_theta_key(scene, slot)][word] += 1
        estimate = self.rng.dirichlet if settings.word_estimate == "draw" else lambda c: c / c.sum()
        self.theta = {key: estimate(values) for key, values in counts.items()}

    def compute_word_probabilities(self, scene, position):
        """Return the proposal distribution of equation 11."""
        weights = self.theta[self.get_theta_key(scene, self.orders[scene][position])]
        if self.settings.mec:
            weights = weights / sum(self.theta.values())
        return weights / weights.sum()

    def compute_acceptance_probability(self, scene, position, proposed):
        """Return r of Algorithm 2."""
        probabilities = self.compute_word_probabilities(scene, position)
        return min(1, probabilities[proposed] / probabilities[self.words[scene][position]])

    def speak(self):
        return [
            [
                self.sample_index(self.compute_word_probabilities(scene, position))
                for position in range(len(order))
            ]
            for scene, order in enumerate(self.orders)
        ]

    def listen(self, sentences):
        for scene, sentence in enumerate(sentences):
            for position, word in enumerate(sentence):
                if self.rng.random() < self.compute_acceptance_probability(scene, position, word):
                    self.words[scene][position] = word

    def learn(self):
        self.update_theta()
        for slot in range(len(self.features)):
            self.sample_categories(slot)
        for scene, sentence in enumerate(self.words):
            orders = list(permutations(range(len(self.features))))
            weights = np.ones(len(orders))
            for index, order in enumerate(orders):
                for slot, word in zip(order, sentence, strict=True):
                    if word >= 0:
                        weights[index] *= self.theta[self.get_theta_key(scene, slot)][word]
            self.orders[scene] = list(orders[self.sample_index(weights / weights.sum())])

    def sample_categories(self, slot):
        settings, values = self.settings, self.features[slot]
        rows = [row for row, row_slot in self.categories if row_slot == slot]
        gaussians, counts = [], []
        for category in range(settings.categories):
            members = values[[row for row in rows if self.categories[row, slot] == category]]
            mean, kappa, scatter, degrees_of_freedom = compute_gaussian_posterior(
                members, settings.mean_prior, settings.scatter_prior
            )
            covariance = np.atleast_2d(
                stats.invwishart.rvs(degrees_of_freedom, scatter, 1, self.rng)
            )
            gaussians.append((self.rng.multivariate_normal(mean, covariance / kappa), covariance))
            counts.append(len(members) + settings.category_prior / settings.categories)
        weights = self.rng.dirichlet(counts)
        for row in rows:
            log_weights = np.log(weights + 1e-300)
            for category, (mean, covariance) in enumerate(gaussians):
                offset = values[row] - mean
                log_weights[category] -= offset @ np.linalg.solve(covariance, offset) / 2
                log_weights[category] -= np.linalg.slogdet(covariance)[1] / 2
                for scene in np.flatnonzero(self.attended == row):
                    if (word := self.words[scene][self.orders[scene].index(slot)]) >= 0:
                        log_weights[category] += np.log(self.theta[slot, category][word])
            self.categories[row, slot] = self.sample_index(softmax(log_weights))

    def sample_index(self, probabilities):
        return self.rng.choice(len(probabilities), p=probabilities)
