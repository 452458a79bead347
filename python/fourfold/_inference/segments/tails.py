"""How unlikely the mean of some draws from a known distribution is, far into its tails."""

import numpy as np

from ..._types import Floats

_TILTS = 400
_BINS_PER_UNIT = 50


class Tails:
    """Tabulates the root of the likelihood ratio, which stays near normal where the mean does not,
    as when mistakes are rare. The `values` have the mean zero under their `masses`."""

    def __init__(self, values: Floats, masses: Floats) -> None:
        masses = masses / masses.sum()
        self.variance = float(masses @ values**2)
        scaled = values / np.sqrt(self.variance)
        # Values within 2% of each other are taken together, which bounds the work.
        bins = np.unique(np.round(np.arcsinh(scaled) * _BINS_PER_UNIT), return_inverse=True)[1]
        shares = np.bincount(bins, masses)
        levels = np.bincount(bins, masses * scaled) / shares
        steps = np.geomspace(0.01 / np.abs(levels).max(), 1e6, _TILTS)
        tilts = np.concatenate([-steps[::-1], [0], steps])[:, None]
        gaps = levels - np.where(tilts < 0, levels[0], levels[-1])
        with np.errstate(under="ignore"):
            tilted = shares * np.exp(tilts * gaps)
            totals = tilted.sum(axis=1)
            divergences = (tilted * tilts * gaps).sum(axis=1) / totals - np.log(totals)
            means = tilted @ levels / totals * np.sqrt(self.variance)
        self._means = np.maximum.accumulate(means)
        self._roots = np.sign(tilts[:, 0]) * np.sqrt(2 * np.maximum(divergences, 0))

    def root(self, means: Floats) -> Floats:
        """For a mean of n draws, this times the root of n is about standard normal."""
        return np.asarray(np.interp(means, self._means, self._roots))
