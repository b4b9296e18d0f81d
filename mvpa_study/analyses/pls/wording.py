"""What to say of a validated model's pattern, and of how far it can be trusted."""

import numpy as np

from mvpa_study.analyses.pls.validated import ValidatedModel
from mvpa_study.phrases import counted, listed

# Below this, predictions of unseen rows are too close to the mean's to call the pattern real.
WEAK_PREDICTION = 0.01
FEW_ROWS = 50


def strongest_associations(model: ValidatedModel, subject: str, confidence: float) -> str:
    """subject opens the sentence, as in "higher HOMA-IR"."""
    low, median, high = model.limits["selectivity_fraction"]
    clear, level = (low > 0) | (high < 0), f"{confidence:g}%"
    if not clear.any():
        return f"No single predictor has {level} limits that exclude zero."
    ranked = [i for i in np.argsort(-np.abs(median), kind="stable") if clear[i]]
    sides = [
        f"{side} {listed(names[:3])}"
        for side, sign in [("higher", 1), ("lower", -1)]
        if (names := [model.predictors[i] for i in ranked if sign * median[i] > 0])
    ]
    return (
        f"{subject[0].upper()}{subject[1:]} goes most clearly with {', and with '.join(sides)}. "
        f"The {level} limits exclude zero for {clear.sum():,} of "
        f"{counted(len(clear), 'predictor')}."
    )


def reliability_cautions(model: ValidatedModel, n_rows: int) -> list[str]:
    found: list[str] = []
    if not model.fit.n_components:
        return found
    if model.validated_r_squared < WEAK_PREDICTION:
        found.append(
            "The model predicts held-out rows hardly better than their mean does, so its pattern "
            "may be chance."
        )
    if n_rows < FEW_ROWS:
        found.append(f"With fewer than {FEW_ROWS} rows, the limits are only a rough guide.")
    if len(model.predictors) == 1:
        found.append(
            "A single predictor is its own pattern, so its selectivity fraction is always 1 or −1. "
            "Choose the multivariate correlation to see how strong its association is."
        )
    return found
