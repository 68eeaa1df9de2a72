"""The pipeline steps for recordings. All but the last name a view: see core/views.py."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from entool.core.model import Fields
from entool.numerics.signals.convolutions import POOLINGS
from entool.numerics.signals.families import check_bands, check_families
from entool.runtime.checks import check_choice, check_count, check_share

__all__ = ["convolutions", "covariate_share", "interval_quantiles", "raw_samples", "signal_features"]

MOST_FEATURES = 10**6


def convolutions(pooling: str = "shares", size: int | None = None, seed: int = 0) -> Fields:
    """A pipeline step for `recordings`: random dilated convolutions of the signals and their differences, pooled.

    It finds shapes and rhythms of any duration, wherever they lie. Such steps come first in a pipeline, and several
    give their columns side by side, after the covariates. They never see y, so one call fits them only once.

    Parameters
    ----------
    pooling : "shares", "runs" or "contests"
        The share of a kernel's outputs above a bias, as in MiniRocket [1]; also their mean excess, mean time and
        longest run, as in MultiRocket [2]; or how often each of eight kernels beats the others, as in Hydra [3].
    size : int, optional
        About so many features. By default 10,000, or 6,000 for contests, and fewer beyond 1,000 recordings.
    seed : int
        It draws the kernels. Steps with the same arguments share their columns.

    Returns
    -------
    dict

    References
    ----------
    [1] Dempster, Schmidt, Webb (2021), KDD. [2] Tan, Dempster, Bergmeir, Webb (2022), Data Mining and Knowledge
    Discovery 36. [3] Dempster, Schmidt, Webb (2023), Data Mining and Knowledge Discovery 37.

    Examples
    --------
    >>> like_multirocket_hydra = et.pipeline([et.convolutions("runs"), et.convolutions("contests")], et.ridge())
    """
    step = {"step": "convolutions", "pooling": check_choice("pooling", pooling, POOLINGS), "size": _check_size(size)}
    return {**step, "seed": int(seed)} if check_count("seed", seed, 0) else step


def interval_quantiles(size: int | None = None) -> Fields:
    """A pipeline step for `recordings`: quantiles of intervals of each channel, its differences and its spectrum.

    It sees levels and spreads, and where they lie, as QUANT does [1]. Trees suit it. See `convolutions` for its place.

    Parameters
    ----------
    size : int, optional
        At most about so many features. By default 5,000, and fewer beyond 1,000 recordings.

    Returns
    -------
    dict

    References
    ----------
    [1] Dempster, Schmidt, Webb (2024), Data Mining and Knowledge Discovery 38.

    Examples
    --------
    >>> like_quant = et.pipeline([et.interval_quantiles()], et.extra_trees())
    """
    return {"step": "interval_quantiles", "size": _check_size(size)}


def signal_features(
    features: str | Sequence[str] | None = None, bands: Mapping[str, tuple[float, float]] | None = None
) -> Fields:
    """A pipeline step for `recordings`: the `window_features` of each whole channel, and the channels' correlations.

    Powers and spreads are given as logarithms. See `convolutions` for its place.

    Parameters
    ----------
    features : one or a list of names, optional
        As in `window_features`. By default all but "sample_entropy", which takes longer than the rest together.
    bands : dict of name: (low, high) in Hz, optional
        By default half octaves, and with `fs` also the bands of `window_features`.

    Returns
    -------
    dict

    Examples
    --------
    >>> by_spindles = et.pipeline([et.signal_features("bands", {"spindle": (11, 16)})], et.lda())
    """
    return {
        "step": "signal_features",
        "features": None if features is None else check_families(features),
        "bands": None if bands is None else check_bands(bands),
    }


def raw_samples(size: int | None = None) -> Fields:
    """A pipeline step for aligned `recordings` of one length: the samples themselves, with gaps bridged.

    A model with no step for recordings sees these. See `convolutions` for its place.

    Parameters
    ----------
    size : int, optional
        At most so many features, each the mean of some neighbouring samples. By default every sample is one.

    Returns
    -------
    dict

    Examples
    --------
    >>> averaged_waveform = et.pipeline([et.raw_samples(50)], et.lda())
    """
    return {"step": "raw_samples", "size": _check_size(size)}


def covariate_share(share: float = 0.5) -> Fields:
    """A pipeline step that keeps covariates from drowning among the thousands of features of a recording.

    It standardizes all columns, and then scales the covariates to have this share of the variance. It comes right
    after the steps for recordings, and before what does not standardize again.

    Parameters
    ----------
    share : float
        Above 0. With 1 the model sees the covariates alone.

    Returns
    -------
    dict

    Examples
    --------
    >>> with_age = et.pipeline([et.convolutions(), et.covariate_share()], et.ridge(scaling="none"))
    """
    return {"step": "covariate_share", "share": check_share("share", share)}


def _check_size(size: int | None) -> int | None:
    return None if size is None else check_count("size", size, 1, MOST_FEATURES)


VIEW_STEPS = {step.__name__: step for step in (convolutions, interval_quantiles, signal_features, raw_samples)}
