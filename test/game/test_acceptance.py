"""With fixed beliefs, the game samples the product of both agents' word distributions."""

import numpy as np
import pytest
from two_views import make_two_view_table

from mhng_ros import Agent, load_settings, read_table, synthesize
from mhng_ros.game.play import play

PAPER = {"preset": "paper", "mec": False, "vocabulary": 3, "word_prior": 0.7}


def make_agents(**settings):
    table = read_table(synthesize(scenes=12, test_scenes=0, categories=[2, 2]))
    return [Agent(n, v.observations, load_settings(**settings)) for n, v in table.views.items()]


def compute_theta_by_position(agent):
    """Return (scene, position, word) probabilities from the lexicon, not from the speaking code."""
    theta, beliefs = list(agent.compute_word_probabilities().values()), agent.get_beliefs()
    return np.array(
        [
            [theta[slot][categories[slot]] for slot in order]
            for categories, order in zip(beliefs.categories, beliefs.order, strict=True)
        ]
    )


def measure_held_frequencies(listener, speak, turn_count=4000):
    counts = np.zeros((*listener.learner.held.shape, len(listener.vocabulary)))
    for _ in range(turn_count):
        listener.listen(speak())
        counts += listener.learner.held[..., None] == np.arange(counts.shape[-1])
    return counts / turn_count


def normalize(weights):
    return weights / weights.sum(axis=-1, keepdims=True)


@pytest.mark.parametrize("acceptance", ["mh", "joint"])
def test_without_mec_the_stationary_distribution_is_the_product(acceptance):
    speaker, listener = make_agents(acceptance=acceptance, **PAPER)
    spoken = compute_theta_by_position(speaker)
    product = normalize(spoken * compute_theta_by_position(listener))
    speak = speaker.speak if acceptance == "mh" else lambda: speaker.speak_jointly(listener)
    assert measure_held_frequencies(listener, speak) == pytest.approx(product, abs=0.05)
    assert np.abs(product - spoken).max() > 0.15


def test_accepting_always_samples_the_speaker_alone():
    speaker, listener = make_agents(acceptance="always", **PAPER)
    frequencies = measure_held_frequencies(listener, speaker.speak)
    assert frequencies == pytest.approx(compute_theta_by_position(speaker), abs=0.05)


def test_accepting_never_changes_no_word():
    speaker, listener = make_agents(acceptance="never", **PAPER)
    before = listener.learner.held.copy()
    assert not listener.listen(speaker.speak()).any()
    assert (listener.learner.held == before).all()


def test_the_default_learner_samples_the_product_of_posteriors_over_the_prior():
    """The target is computed from each agent's Gaussians, not from the code that samples it."""
    rng, labels = np.random.default_rng(0), np.arange(1200) % 3 // 2
    views = [rng.normal(7 * labels)[:, None] for _ in range(2)]
    # Twelve ambiguous scenes, about which the agents have different evidence.
    views[0][:12, 0], views[1][:12, 0] = 3.5 + rng.uniform(-0.2, 0.2, (2, 12))
    run = play(make_two_view_table(*views, labels), load_settings(rounds=150))
    agents = list(run.agents.values())
    words = sorted(agents[0].lexicon()["shape"])
    posteriors = []
    for agent in agents:
        log_posterior = agent.learner.compute_category_log_probabilities(
            agent.learner.observations.features
        )[0]
        theta = agent.compute_word_probabilities()["shape"][:, agent.vocabulary.get_indices(words)]
        posteriors.append(np.exp(log_posterior) @ theta)
    prior = (agents[0].get_beliefs().words == words).mean(axis=0)
    expected = normalize(posteriors[0] * posteriors[1] / prior)

    counts, turn_count = np.zeros(expected.shape), 3000
    for turn in range(turn_count):
        speaker, listener = agents[turn % 2], agents[1 - turn % 2]
        speaker.receive_decision(listener.listen(speaker.speak()))
        listener.learn()
        counts += listener.learner.held == listener.vocabulary.get_indices(words)
    assert counts / turn_count == pytest.approx(expected, abs=0.05)
    for wrong_target in (*posteriors, normalize(posteriors[0] * posteriors[1])):
        assert np.abs(expected - wrong_target).max() > 0.1
