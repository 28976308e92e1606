"""The papers' features, whose last step is fitted to the training scenes: PCA or a codebook."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from mhng_ros.data.fitted_parameters import FittedParameters
from mhng_ros.data.observation import Observation
from mhng_ros.errors import InputError
from mhng_ros.model.arrays import Floats
from mhng_ros.perception.detection import Detection
from mhng_ros.perception.embeddings import load_resnet
from mhng_ros.perception.features import Extractor

_MAX_PIXELS_PER_OBJECT = 1000
_MAX_FIT_DESCRIPTORS = 50_000
_SIFT_IMAGE_SIZE = 256  # Crops are scaled to this size, as a small one has too few keypoints.


@dataclass(frozen=True)
class PrincipalComponents:
    """Projects a vector on its first `size` principal components, or as many as can be fitted."""

    size: int

    def fit(self, examples: list[Floats]) -> Floats:
        """Return the mean in row 0, and the components in the remaining rows."""
        from sklearn.decomposition import PCA

        if len(examples) < 2:
            raise InputError(
                f"PCA needs at least 2 training objects, got {len(examples)}. Add images."
            )
        pca = PCA(min(self.size, len(examples) - 1), svd_solver="full").fit(examples)
        return np.vstack([pca.mean_, pca.components_])

    def apply(self, fitted: Floats, vector: Floats) -> Floats:
        return fitted[1:] @ (vector - fitted[0])


@dataclass(frozen=True)
class Codebook:
    """Maps descriptors (descriptor_count, width) to a histogram over `size` k-means centers."""

    size: int
    normalize: bool = False

    def fit(self, examples: list[Floats]) -> Floats:
        """Return the cluster centers."""
        from sklearn.cluster import KMeans

        _check_same_width(examples)
        pooled = np.concatenate(examples)
        if not len(pooled):
            raise InputError("No training scene has a descriptor to fit a codebook to. Add scenes.")
        pooled = np.unique(pooled[:: 1 + len(pooled) // _MAX_FIT_DESCRIPTORS], axis=0)
        k_means = KMeans(min(self.size, len(pooled)), n_init=1, random_state=0)
        return k_means.fit(pooled).cluster_centers_

    def apply(self, fitted: Floats, descriptors: Floats) -> Floats:
        from scipy.cluster.vq import vq

        _check_same_width([fitted, descriptors])
        center_indices = vq(descriptors, fitted)[0] if len(descriptors) else np.empty(0, int)
        counts = np.bincount(center_indices, minlength=self.size).astype(float)
        return counts / max(len(center_indices), 1) if self.normalize else counts


def _check_same_width(arrays: list[Floats]) -> None:
    if len(widths := {array.shape[1] for array in arrays}) > 1:
        raise InputError(f"The recordings have {sorted(widths)} sensors, expected one number.")


def create_paper_extractor() -> Extractor:
    embed = load_resnet()

    def extract(detection: Detection, _: Floats) -> dict[str, Floats]:
        pixels = detection.image[detection.mask > 0]
        sample = pixels[:: 1 + len(pixels) // _MAX_PIXELS_PER_OBJECT, ::-1] / np.float32(255)
        return {"object": embed(detection), "color": sample}

    return extract


def create_sift_extractor() -> Extractor:
    sift = cv2.SIFT.create()

    def extract(detection: Detection, _: Floats) -> dict[str, Floats]:
        scale = _SIFT_IMAGE_SIZE / max(detection.mask.shape)
        size = [max(1, round(side * scale)) for side in detection.mask.shape[::-1]]
        descriptors = sift.detectAndCompute(cv2.resize(detection.image, size), None)[1]
        rows = [] if descriptors is None else descriptors
        return {"vision": np.asarray(rows, np.float32).reshape(-1, 128)}

    return extract


FITTED_EXTRACTORS = {"paper": create_paper_extractor, "histograms": create_sift_extractor}
# Extractor name -> modality -> the fitted step that is applied last.
STEPS: dict[str, dict[str, PrincipalComponents | Codebook]] = {
    "paper": {"object": PrincipalComponents(30), "color": Codebook(10, normalize=True)},
    "histograms": {"vision": Codebook(500), "sound": Codebook(50), "haptic": Codebook(15)},
}


def fit_features(features: str, observations: Sequence[Observation]) -> FittedParameters:
    """Fit each agent's steps on its own scenes of the `train` split."""
    steps = STEPS[features]
    examples: dict[tuple[str, str], list[Floats]] = defaultdict(list)
    for observation in observations:
        for object_features in observation.features if observation.split == "train" else ():
            for modality in filter(steps.__contains__, object_features):
                examples[observation.agent, modality].append(object_features[modality])
    return FittedParameters(
        features, {key: steps[key[1]].fit(values) for key, values in examples.items()}
    )


def transform_features(
    parameters: FittedParameters, observations: Sequence[Observation]
) -> list[Observation]:
    """Apply the fitted steps. An observation without an agent is copied for each fitted agent."""
    steps, agents = STEPS[parameters.features], sorted({agent for agent, _ in parameters.arrays})

    def apply_step(agent: str, modality: str, values: Floats) -> Floats:
        if modality not in steps:
            return values
        fitted = parameters.arrays.get((agent, modality), parameters.arrays.get(("", modality)))
        if fitted is None:
            raise InputError(
                f"No training scene had {modality} for {agent or 'the agent'}, so those features "
                "were not fitted. Extract the old and the new scenes together."
            )
        return steps[modality].apply(fitted, values)

    return [
        replace(
            observation,
            agent=agent,
            features=[
                {name: apply_step(agent, name, values) for name, values in object_features.items()}
                for object_features in observation.features
            ],
        )
        for observation in observations
        for agent in ([observation.agent] if observation.agent else agents or [""])
    ]
