"""Linear metrics that do not depend on the units of the features."""

from typing import NamedTuple

import numpy as np

from mhng_ros.model.arrays import Floats, Ints, compute_group_means

MAX_COMPONENTS = 24
ROWS_PER_COMPONENT = 3
# The minimum noise variance as a fraction of the total. Exact ties would give infinite evidence.
NOISE_FLOOR = 1e-4
# A column with a lower F ratio between categories gets the weight MIN_RELEVANCE.
MIN_F_RATIO, MIN_RELEVANCE = 1.5, 0.02
MIN_COVARIATE_EVIDENCE = 8.0  # Nats.


class Inputs(NamedTuple):
    """The rows of one slot: a (row_count, width) block for each modality and each covariate."""

    blocks: list[Floats]
    covariates: list[Floats]

    def clip(self, bounds: Floats) -> "Inputs":
        ends = np.cumsum([part.shape[1] for part in (*self.blocks, *self.covariates)])
        parts = np.hsplit(np.clip(self.stack(), *bounds), ends[:-1])
        return Inputs(parts[: len(self.blocks)], parts[len(self.blocks) :])

    def stack(self) -> Floats:
        return np.hstack([*self.blocks, *self.covariates])


class StandardizedRows:
    """Rows with unit variance in each column, and without constant or duplicate columns.

    table: (row_count, column_count + covariate_count), with orthonormal covariates.
    A metric is a matrix: distances are measured in `table @ metric`.
    """

    def __init__(self, inputs: Inputs, quantization_variances: Floats | float = 0.0) -> None:
        stacked = inputs.stack()
        self.center = stacked.mean(axis=0)
        widths = [block.shape[1] for block in inputs.blocks]
        raw, covariates = np.hsplit(stacked - self.center, [sum(widths)])
        scales = raw.std(axis=0)
        varying = np.flatnonzero(scales > 1e-9 * np.abs(self.center[: sum(widths)]))
        probes = np.sin(np.outer([1, 2], np.arange(len(raw)) ** 1.5))
        hashes = np.abs(probes @ (raw[:, varying] / scales[varying])).round(6)
        self._columns = varying[np.sort(np.unique(hashes, axis=1, return_index=True)[1])]
        self._scales = scales[self._columns]
        self._blocks = np.repeat(np.arange(len(widths)), widths)[self._columns]
        self.values = raw[:, self._columns] / self._scales
        variances = np.broadcast_to(quantization_variances, scales.shape)
        self._quantization_variances = variances[self._columns] / self._scales**2
        self._basis = self._select_covariates(covariates, [c.shape[1] for c in inputs.covariates])
        self.covariates = covariates @ self._basis
        self.table = np.hstack([self.values, self.covariates])
        self.degrees_of_freedom = len(raw) - self.covariates.shape[1]

    def to_projection(self, metric: Floats) -> Floats:
        """Convert `metric` to one for the centered rows of `Inputs.stack()`."""
        count, width = len(self._columns), len(self.center) - len(self._basis)
        projection = np.vstack([np.zeros((width, metric.shape[1])), self._basis @ metric[count:]])
        projection[self._columns] = metric[:count] / self._scales[:, None]
        return projection

    def compute_quantization_covariance(self, metric: Floats) -> Floats:
        """Return the covariance that rounding adds to every category in `metric`."""
        weights = metric[: len(self._columns)]
        return (weights.T * self._quantization_variances) @ weights

    def compute_fixed_metrics(self) -> list[Floats]:
        """Return principal components in the given units, and in standard units."""
        slopes = self._regress_on_covariates()
        # Unit variance would turn the few nonzero rows of a sparse column into outliers.
        standard = 1 / np.maximum(np.ptp(self.values, axis=0) / 5, 1)
        return [self._find_components(self._balance(w), slopes) for w in (self._scales, standard)]

    def compute_low_entropy_metric(self) -> Floats:
        """Return principal components that weight columns by a spacing estimate of negentropy."""
        slopes = self._regress_on_covariates()
        residuals = np.sort(self.values - self.covariates @ slopes, axis=0)
        step = max(1, len(residuals) // 10)
        spacings = (residuals[step:] - residuals[:-step]) * len(residuals) / step
        weights = np.exp(-2 * np.log(spacings + 0.05).mean(axis=0)) * residuals.std(axis=0)
        return self._find_components(self._balance(weights), slopes)

    def learn_metric(self, labels: Ints) -> Floats:
        """Return the metric that whitens the categories and shrinks uninformative columns."""
        count = labels.max() + 1
        within = self.table - compute_group_means(self.table, labels, count)[0][labels]
        spare_rows = max(self.degrees_of_freedom - count, 1)
        covariates = within[:, self.values.shape[1] :]
        ridge = 1e-2 * np.eye(covariates.shape[1])
        slopes = np.linalg.solve(covariates.T @ covariates + ridge, covariates.T @ self.values)
        total = ((self.values - self.covariates @ slopes) ** 2).sum(axis=0) + 1e-12
        residual = ((within[:, : len(total)] - covariates @ slopes) ** 2).sum(axis=0)
        noise = (residual + 10 * NOISE_FLOOR * total) / spare_rows
        f_ratios = np.maximum(total - residual, 1e-12) / max(count - 1, 1) / noise
        relevance = np.maximum(1 - MIN_F_RATIO / f_ratios, MIN_RELEVANCE)
        metric = self._find_components(np.sqrt(relevance / noise), slopes)

        errors, width = within @ metric, metric.shape[1]
        covariance = errors.T @ errors / spare_rows + self.compute_quantization_covariance(metric)
        floor = NOISE_FLOOR * (self.table @ metric).var(axis=0).sum()
        return metric @ compute_whitening(covariance, min(1.0, width / spare_rows), floor)

    def _balance(self, weights: Floats) -> Floats:
        """Scale `weights` such that each modality has the same total, whatever its width."""
        return weights / np.sqrt(np.bincount(self._blocks, weights**2))[self._blocks]

    def _regress_on_covariates(self) -> Floats:
        """Return each column's slopes, shrunk to zero where they are not significant."""
        slopes = self.covariates.T @ self.values
        explained = (slopes**2).sum(axis=0) / len(self.values) + 1e-12
        chance = (1 - explained) * len(slopes) / max(self.degrees_of_freedom - 1, 1)
        return slopes * np.clip(1 - 2 * chance / explained, 0, 1)

    def _find_components(self, weights: Floats, slopes: Floats) -> Floats:
        weighted = (self.values - self.covariates @ slopes) * weights
        is_tall = len(weighted) >= weighted.shape[1]
        power, axes = np.linalg.eigh(weighted.T @ weighted if is_tall else weighted @ weighted.T)
        count = min(MAX_COMPONENTS, max(2, self.degrees_of_freedom // ROWS_PER_COMPONENT))
        top = np.flatnonzero(power > 1e-12 * power.max(initial=1e-12))[::-1][:count]
        axes = axes[:, top] if is_tall else weighted.T @ axes[:, top] / np.sqrt(power[top])
        axes *= weights[:, None]
        return np.vstack([axes, -slopes @ axes])

    def _select_covariates(self, covariates: Floats, widths: list[int]) -> Floats:
        """Return the map to an orthonormal basis of the leading blocks that BIC selects."""
        row_count, selected = len(covariates), np.zeros((covariates.shape[1], 0))

        def compute_log_residual(basis: Floats) -> Floats:
            explained = (((covariates @ basis).T @ self.values) ** 2).sum(axis=0) / row_count
            return np.log(1.001 - explained)

        for end in np.cumsum(widths):
            _, norms, axes = np.linalg.svd(covariates[:, :end], full_matrices=False)
            rank = np.count_nonzero(norms > 1e-8 * norms.max(initial=1e-8))
            basis = np.pad(axes[:rank].T / norms[:rank], ((0, covariates.shape[1] - end), (0, 0)))
            log_ratios = compute_log_residual(selected) - compute_log_residual(basis)
            gains = (row_count - selected.shape[1]) / 2 * log_ratios
            gains -= (rank - selected.shape[1]) / 2 * np.log(row_count)
            if np.maximum(gains, 0).sum() > MIN_COVARIATE_EVIDENCE and 2 * rank < row_count:
                selected = basis
        return selected


def compute_whitening(covariance: Floats, shrinkage: float, floor: float) -> Floats:
    """Return the matrix that whitens `covariance`, shrunk towards a sphere, plus `floor`."""
    width = len(covariance)
    sphere = (shrinkage * np.trace(covariance) / max(width, 1) + floor) * np.eye(width)
    return np.linalg.inv(np.linalg.cholesky((1 - shrinkage) * covariance + sphere)).T
