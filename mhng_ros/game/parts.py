"""The components of each model."""

from functools import partial

from mhng_ros.model.gibbs.gaussian import GaussianFamily
from mhng_ros.model.gibbs.learner import GibbsLearner
from mhng_ros.model.gibbs.lexicon import Lexicon
from mhng_ros.model.gibbs.multinomial import MultinomialFamily
from mhng_ros.model.learner import Learner
from mhng_ros.model.observations import Observations
from mhng_ros.model.prototypes.learner import PrototypeConfig, PrototypeLearner
from mhng_ros.model.prototypes.word_pool import WordPool
from mhng_ros.settings import Settings

SINGLE_SIGN_MODELS = ("h2h", "inter-mdm")
HISTOGRAM_MODELS = ("inter-mdm",)
# A posture depends on the object's position (equation 12).
PARENT_MODALITIES = {"action": "position"}


def make_learner(observations: Observations, settings: Settings, word_count: int) -> Learner:
    """Return the learner that `settings` describe, before `initialize` or `load_state`."""
    modalities = tuple(observations.features)
    is_single_sign = settings.model in SINGLE_SIGN_MODELS
    slots = [modalities] if is_single_sign else [(modality,) for modality in modalities]
    is_histogram = settings.model in HISTOGRAM_MODELS
    category_count = settings.categories
    if settings.learner == "prototypes":
        config = PrototypeConfig(
            max_categories=settings.categories,
            pool=WordPool(settings.vocabulary),
            is_histogram=is_histogram,
            is_mutually_exclusive=settings.mec,
            is_mute=settings.acceptance == "never" or settings.model == "csl",
            parents=PARENT_MODALITIES,
        )
        return PrototypeLearner(observations, slots, word_count, config)
    return GibbsLearner(
        observations,
        slots,
        word_count,
        category_count=category_count,
        category_prior=settings.category_prior,
        make_family=partial(
            MultinomialFamily, category_count=category_count, count_prior=settings.count_prior
        )
        if is_histogram
        else partial(
            GaussianFamily,
            category_count=category_count,
            mean_prior=settings.mean_prior,
            scatter_prior=settings.scatter_prior,
        ),
        lexicon=Lexicon(
            settings.word_prior,
            words_emit_categories=is_histogram,
            samples_theta=settings.word_estimate == "draw",
            mutually_exclusive=settings.mec,
        ),
    )
