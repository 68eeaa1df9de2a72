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
    """A pipeline step for `recordings`: random convolutional kernels, like ROCKET's MiniRocket, MultiRocket and Hydra.

    It pools dilated convolutions of the signals and their differences, and so finds shapes and rhythms of any duration,
    wherever they lie. Such steps come first in a pipeline, and several give their features side by side, after the
    covariates. They never see y, so one call fits them only once.

    Unlike in the papers, sixteen kernels share a dilation and a signed mixture of channels, every pooling also sees the
    differences, and times in a gap are not pooled.

    Parameters
    ----------
    pooling : {"shares", "runs", "contests"}, default "shares"
        "shares" is the proportion of positive values (PPV): of a kernel's outputs above a bias, as in MiniRocket.
        "runs" adds their mean excess, mean time and longest run, as in MultiRocket. "contests" counts how often each of
        eight kernels beats the others, as in Hydra.
    size : int, optional
        About so many features. By default 10,000, or 6,000 for contests, and fewer beyond 1,000 recordings.
    seed : int, default 0
        It draws the kernels; the seed of `train` does not. Steps with the same arguments share their features.

    Returns
    -------
    dict
        A step for `pipeline`, where it comes before all steps that are not for recordings.

    References
    ----------
    - Dempster, A., Schmidt, D. F. and Webb, G. I. (2021). MiniRocket: a very fast (almost) deterministic transform for
      time series classification. *ACM SIGKDD Conference on Knowledge Discovery and Data Mining*, 248-257.
    - Tan, C. W. et al. (2022). MultiRocket: multiple pooling operators and transformations for fast and effective time
      series classification. *Data Mining and Knowledge Discovery* 36, 1623-1646.
    - Dempster, A., Schmidt, D. F. and Webb, G. I. (2023). Hydra: competing convolutional kernels for fast and accurate
      time series classification. *Data Mining and Knowledge Discovery* 37, 1779-1805.

    Examples
    --------
    >>> like_multirocket_hydra = et.pipeline([et.convolutions("runs"), et.convolutions("contests")], et.ridge())
    """
    step = {"step": "convolutions", "pooling": check_choice("pooling", pooling, POOLINGS), "size": _check_size(size)}
    return {**step, "seed": int(seed)} if check_count("seed", seed, 0) else step


def interval_quantiles(size: int | None = None) -> Fields:
    """A pipeline step for `recordings`, like QUANT: interval quantiles of each channel, its differences and spectrum.

    It sees levels and spreads, and where they lie. Trees suit it.

    Parameters
    ----------
    size : int, optional
        At most about so many features. By default 5,000, and fewer beyond 1,000 recordings.

    Returns
    -------
    dict
        A step for `pipeline`, where it comes before all steps that are not for recordings.

    References
    ----------
    - Dempster, A., Schmidt, D. F. and Webb, G. I. (2024). QUANT: a minimalist interval method for time series
      classification. *Data Mining and Knowledge Discovery* 38, 2377-2402. Here intervals are shares of a recording, so
      lengths may differ.

    Examples
    --------
    >>> like_quant = et.pipeline([et.interval_quantiles()], et.extra_trees())
    """
    return {"step": "interval_quantiles", "size": _check_size(size)}


def signal_features(
    features: str | Sequence[str] | None = None, bands: Mapping[str, tuple[float, float]] | None = None
) -> Fields:
    """A pipeline step for `recordings`: band powers, entropies and other features of each whole channel.

    They are those of `window_features`, which gives their sources, and the correlations between the channels. Powers
    and spreads are given as logarithms.

    Parameters
    ----------
    features : str or list of str, optional
        Any of "moments", "bands" (band powers), "hjorth", "spectral_entropy", "sample_entropy", "permutation_entropy"
        and "ar" (autoregressive coefficients). By default all but "sample_entropy", which takes longer than the rest
        together.
    bands : dict, optional
        The frequency bands, as ``{name: (low, high)}`` in Hz. By default half octaves, and if the recordings have `fs`
        also the bands of `window_features`, which from 16 Hz on are the EEG's.

    Returns
    -------
    dict
        A step for `pipeline`, where it comes before all steps that are not for recordings.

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
    """A pipeline step for aligned `recordings` of one length: the samples themselves, with gaps interpolated.

    A model with no step for recordings sees these.

    Parameters
    ----------
    size : int, optional
        Downsamples to at most so many features, each the mean of some neighbouring samples. By default every sample is
        one.

    Returns
    -------
    dict
        A step for `pipeline`, where it comes before all steps that are not for recordings.

    Examples
    --------
    >>> averaged_waveform = et.pipeline([et.raw_samples(50)], et.lda())
    """
    return {"step": "raw_samples", "size": _check_size(size)}


def covariate_share(share: float = 0.5) -> Fields:
    """A pipeline step for block scaling: keeps covariates from drowning among the thousands of features of a recording.

    It standardizes all columns, and then scales the covariates to have this share of the variance. It comes right after
    the steps for recordings, and before a model that does not standardize again.

    Parameters
    ----------
    share : float, default 0.5
        The covariates' share of the total variance, above 0 and up to 1. With 1 the model sees the covariates alone.

    Returns
    -------
    dict
        A step for `pipeline`.

    Examples
    --------
    >>> with_age = et.pipeline([et.convolutions(), et.covariate_share()], et.ridge(scaling="none"))
    """
    return {"step": "covariate_share", "share": check_share("share", share)}


def _check_size(size: int | None) -> int | None:
    return None if size is None else check_count("size", size, 1, MOST_FEATURES)


VIEW_STEPS = {step.__name__: step for step in (convolutions, interval_quantiles, signal_features, raw_samples)}
