"""The unbiased pass@k of Chen et al., "Evaluating Large Language Models Trained on Code" (2021)."""

from math import comb

from synth.support.errors import InputError


def pass_at_k(samples: int, passed: int, k: int) -> float:
    """The chance that k of a problem's samples, drawn without replacement, hold one that passed."""
    if not (1 <= k <= samples and 0 <= passed <= samples):
        raise InputError(f"pass@{k} is undefined when {passed} of {samples} samples passed")
    draws = comb(samples, k)
    return (draws - comb(samples - passed, k)) / draws
