"""Many small quadratic programmes over the box from 0 to 1, solved side by side in time proportional to their size."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import solve_banded

GAP = 1e-9
MOST_STEPS = 200
CENTRING = 0.1
SHORT_OF_THE_EDGE = 0.99


@dataclass(frozen=True)
class BoxProgrammes:
    """Each minimises, over its own stretch of x in [0, 1],

        sum_t stiffness_t (x_t - rest)^2 + sum_t links_t (x_(t+1) - x_t)^2 + weight (forms_0 . x - targets_0)^2

    subject to forms_k . x = targets_k for every later k, which some constant x inside the box must satisfy.
    `links` is 0 at the end of each stretch.
    """

    sizes: np.ndarray  # (programme,)
    stiffness: np.ndarray  # (variable,)
    rest: float
    links: np.ndarray  # (variable,)
    weight: float
    forms: np.ndarray  # (form, variable)
    targets: np.ndarray  # (form, programme)

    def solve(self) -> np.ndarray:
        """By a primal-dual interior-point method. Its Newton system is tridiagonal but for the few forms."""
        starts, forms, links = self.sizes.cumsum() - self.sizes, self.forms, self.links
        softness = np.append(1 / (2 * self.weight), np.zeros(len(forms) - 1))

        def total(values: np.ndarray) -> np.ndarray:
            return np.add.reduceat(values, starts, axis=-1)

        def spread(values: np.ndarray) -> np.ndarray:
            return values.repeat(self.sizes, axis=-1)

        signs = np.array([[1.0], [-1.0]])
        x = spread(self.targets[-1] / total(forms[-1]))
        slack, multipliers = np.stack([x, 1 - x]), np.zeros_like(self.targets)
        # A barrier that starts out weak beside the error jams the steps against the edges.
        prices = spread(1 + self.weight * (total(forms[0] * x) - self.targets[0]) ** 2) / slack
        bands = np.stack([-2 * np.roll(links, 1), links, -2 * links])
        for _ in range(MOST_STEPS):
            x, gap = slack[0], total((slack * prices).sum(axis=0))
            missing = self.targets - total(forms * x) + softness[:, None] * multipliers
            unsolved = np.maximum(gap, np.abs(missing).max(axis=0)) > GAP
            if not unsolved.any():
                break
            barrier = spread(CENTRING * np.maximum(gap, GAP) / (2 * self.sizes)) / slack
            gradient = 2 * self.stiffness * (x - self.rest) - 2 * np.diff(links * np.diff(x, append=0), prepend=0)
            downhill = barrier[0] - barrier[1] - gradient - (forms * spread(multipliers)).sum(axis=0)
            bands[1] = 2 * (self.stiffness + links + np.roll(links, 1)) + (prices / slack).sum(axis=0)
            solved = solve_banded((1, 1), bands, np.vstack([downhill, forms]).T).T
            products = total(forms[:, None] * solved).transpose(2, 0, 1)
            # At a corner the forms coincide on the variables that are still free.
            schur = products[..., 1:] * (1 + 1e-13 * np.eye(len(forms))) + np.diag(softness)
            change = np.linalg.solve(schur, (products[..., 0] - missing.T)[..., None])[..., 0].T
            slack_change = signs * (solved[0] - (solved[1:] * spread(change)).sum(axis=0))
            price_change = barrier - prices * (1 + slack_change / slack)
            shrinking = np.maximum(-slack_change / slack, -price_change / prices).max(axis=0)
            length = unsolved / np.maximum(np.maximum.reduceat(shrinking, starts) / SHORT_OF_THE_EDGE, 1)
            slack += spread(length) * slack_change
            prices += spread(length) * price_change
            multipliers += length * change
        return slack[0]
