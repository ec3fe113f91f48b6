"""How large is the ordinary noise? Estimates that gross errors cannot inflate."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import special
from scipy.spatial.distance import cdist

from robustlearn.inputs import Array, Rows, as_numbers, as_sample_weight, as_table, check_positive
from robustlearn.models.base import row_blocks
from robustlearn.robust.energy import Snapshot

#: Takes (samples, outputs) residuals and (samples,) weights or None; gives a scale per output.
ScaleEstimator = Callable[[Array, Array | None], Any]

NORMAL_MAD = 0.6744897501960817  # the median of |e| for standard normal noise
NORMAL_GAP = 2**0.5 * special.ndtri(0.625)  # the lower quartile of |e - e'|, likewise
LEAST_SCALE = 1e-150  # stands in for zero: it can be divided by, and squared
FREE_FALL = 10  # iterations in which a scale may fall as far as it likes


def column_medians(table: Array, weights: Array | None = None) -> Array:
    """Return the median of each column, unchecked. A weight of 2 counts a row twice."""
    if weights is None:  # np.median takes ten times as long on a small table
        low, high = (len(table) - 1) // 2, len(table) // 2
        ordered = table.copy()
        ordered.partition(high, axis=0)
        return ordered[high] if low == high else (ordered[:high].max(axis=0) + ordered[high]) / 2
    order = table.argsort(axis=0)
    below, columns = weights[order].cumsum(axis=0), np.arange(table.shape[1])
    # Where the weights split evenly (up to rounding), take the mean of the two middle values.
    middle = [(below > below[-1] * share).argmax(axis=0) for share in (0.5 - 1e-12, 0.5 + 1e-12)]
    return np.asarray(table[order[middle, columns], columns].mean(axis=0))


def mad_scale(
    residuals: ArrayLike, sample_weight: ArrayLike | None = None, *, centred: bool = False
) -> Any:
    r"""Return :math:`\operatorname{median}|e| / 0.6745`, which is σ for normal noise.

    Almost half of the residuals may be arbitrarily large. The result is never zero, so it is
    safe to divide by: when most residuals vanish it is 1e-150.

    Parameters
    ----------
    residuals : array-like
        A flat array gives one number; a table gives one for each column.
    sample_weight : array-like, optional
        A weight of 2 counts a row twice.
    centred : bool
        Measure from the median, as for raw measurements. By default sizes are measured from
        zero, so that a fit which misses every sample by the same amount has a large scale.

    Examples
    --------
    >>> round(rl.mad_scale([-1.0, 0.5, 0.2, -0.7, 1000.0]), 3)
    1.038
    >>> round(rl.mad_scale([150.4, 28.8, 46.6, 40.2, 46.5], centred=True), 3)
    9.34
    """
    table, weights = _checked(residuals, sample_weight)
    if centred:
        table = table - column_medians(table, weights)
    return _per_output(column_medians(np.abs(table), weights) / NORMAL_MAD, residuals)


def trimmed_scale(
    residuals: ArrayLike, sample_weight: ArrayLike | None = None, *, keep: float = 0.75
) -> Any:
    """Return the root mean square of the smallest residuals, corrected to be σ for normal noise.

    It varies less from sample to sample than :func:`mad_scale`, but withstands only a share
    ``1 - keep`` of gross errors. The other arguments and the result are as for that function.

    Examples
    --------
    >>> noise = np.random.default_rng(0).normal(0, 2, 10_000)
    >>> noise[:10] = 1e6
    >>> round(rl.trimmed_scale(noise), 1)
    2.0
    """
    if not 0 < keep <= 1:
        raise ValueError(f"keep must be above 0 and at most 1; got {keep!r}.")
    table, weights = _checked(residuals, sample_weight)
    shares = np.full(len(table), 1 / len(table)) if weights is None else weights / weights.sum()
    order = np.abs(table).argsort(axis=0)
    kept = np.diff(np.minimum(shares[order].cumsum(axis=0), keep), axis=0, prepend=0)
    kept[kept < 1e-14] = 0  # rounding must not let a sliver of a gross error in
    root = np.hypot.reduce(np.sqrt(kept) * np.take_along_axis(np.abs(table), order, axis=0))
    # The same sum for standard normal noise: the integral of z² over the central share.
    expected = special.chdtr(3, special.ndtri(0.5 + keep / 2) ** 2)
    return _per_output(root / np.sqrt(expected), residuals)


class ScaleTracker:
    """Follows the scale through one run, and keeps it from imploding.

    A model with M weights can bring M of its N residuals to zero. The median then falls, more
    samples are rejected, the rest are fitted better still, and so on. So once fewer than
    (N + M)/2 samples would lie within two scales, the scale may not fall far below the noise that
    neighbouring samples showed at that moment.
    """

    def __init__(self, snapshot: Snapshot, estimator: ScaleEstimator | None) -> None:
        samples, self.estimator = snapshot.samples, estimator
        weights = samples.weights[: samples.n_real]
        self.rows = slice(len(weights)) if weights.all() else np.flatnonzero(weights)
        self.weights = weights[self.rows] if np.ptp(weights[self.rows]) else None
        targets = np.abs(samples.y[self.rows])
        n, n_outputs = targets.shape
        self.middle = (n - 1) // 2, n // 2
        self.covered = min((n + snapshot.n_weights // n_outputs - 1) // 2, n - 1)
        self.noise: list[float] | None = None
        # Residuals far below the size of the targets are rounding errors, not noise.
        typical = column_medians(targets, self.weights)
        smallest = targets.min(axis=0, where=targets > 0, initial=1.0)
        self.least = np.maximum(1e-12 * np.maximum(typical, smallest), LEAST_SCALE).tolist()

    def estimate(self, snapshot: Snapshot) -> Array:
        """Return each output's scale."""
        residuals = snapshot.residuals[self.rows]
        ordered = np.abs(residuals)
        ordered.sort(0)
        given = None
        if self.estimator:
            found = self.estimator(residuals, self.weights)
            given = as_scales(found, len(self.least), or_zero=True)
        elif self.weights is not None:
            given = column_medians(np.abs(residuals), self.weights) / NORMAL_MAD
        last = snapshot.previous.scale if snapshot.previous else None
        size, (low, high), scales = ordered.item, self.middle, []
        for j, least in enumerate(self.least):  # on single numbers, Python is quicker than NumPy
            scale = (size(low, j) + size(high, j)) / (2 * NORMAL_MAD) if given is None else given[j]
            needed = size(self.covered, j) / 2
            if scale < needed and snapshot.iteration > FREE_FALL and last is not None:
                self.noise = self.noise or self._noise_between_neighbours(snapshot)
                scale = max(scale, min(needed, last.item(j), 0.7 * self.noise[j]))
            scales.append(max(scale, least))
        return np.array(scales)

    def _noise_between_neighbours(self, snapshot: Snapshot) -> list[float]:
        """Estimate σ from differences, in which an unfinished fit's smooth misfit cancels."""
        residuals = snapshot.residuals[self.rows]
        try:
            inputs = snapshot.samples.input_table()[self.rows]
        except (TypeError, ValueError):  # a Curve's x may be anything; then go by row order
            inputs = np.arange(len(residuals), dtype=float)[:, None]
        some = np.arange(0, len(inputs), 1 + len(inputs) // 100)
        blocks = row_blocks(len(some), 1 + 10**6 // len(inputs))
        others = np.concatenate([_nearest_others(inputs, some[block]) for block in blocks])
        gaps = np.sort(np.abs(residuals[some] - residuals[others]), axis=0)
        # Twice as many pairs as samples hold a gross error, so take the lower quartile.
        below, part = divmod(len(gaps) - 1, 4)  # np.quantile takes longer than an iteration
        quartile = gaps[below] + part / 4 * (gaps[below + bool(part)] - gaps[below])
        return list(quartile / NORMAL_GAP)


def _nearest_others(inputs: Array, rows: Rows) -> Rows:
    distances = cdist(inputs[rows], inputs, "sqeuclidean")
    distances[np.arange(len(rows)), rows] = np.inf
    return np.asarray(distances.argmin(axis=1))


def as_scales(scale: ArrayLike, n_outputs: int | None = None, *, or_zero: bool = False) -> Array:
    """Check a scale that is one number, or one for each output."""
    scales = as_numbers(scale, "scale").ravel()
    check_positive("scale", float(scales.min()), or_zero=or_zero)
    if n_outputs is not None and len(scales) not in (1, n_outputs):
        raise ValueError(f"scale has {len(scales)} entries, but y has {n_outputs} column(s).")
    return scales * np.ones(n_outputs or 1)


def _checked(residuals: ArrayLike, sample_weight: ArrayLike | None) -> tuple[Array, Array | None]:
    table = as_table(residuals, "residuals")
    return table, None if sample_weight is None else as_sample_weight(sample_weight, len(table))


def _per_output(scales: Array, residuals: ArrayLike) -> Any:
    scales = np.maximum(scales, LEAST_SCALE)
    return float(scales[0]) if np.ndim(residuals) == 1 else scales
