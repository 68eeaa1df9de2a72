"""The main job, in one call."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from entool.core.model import Model
from entool.core.training import train
from entool.ensembles.crosstraining.fit import crosstraining

__all__ = ["crosstrain"]


def crosstrain(
    X: Any,
    y: Any,
    models: Model | Sequence[Model] | None = None,
    *,
    partitions: Any = None,
    repeats: int | None = None,
    select: str = "greedy",
    weighting: str = "equal",
    ordered: bool = False,
    gap: int = 0,
    time_limit: float | None = None,
    effort: int = 1,
    keep_rows: bool = True,
    refit: bool | None = None,
    nonnegative: bool | None = None,
    sampleclass: Any = None,
    trainparams: dict[str, Any] | None = None,
    eps: float = 0.0,
    weights: Any = None,
    groups: Any = None,
    task: str | None = None,
    seed: int | None = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> Model:
    """Train several kinds of model by cross-validation, and combine the best by stacking. It needs no tuning.

    Start with ``crosstrain(X, y)``. Each candidate model is trained on each cross-validation fold (a "partition"), with
    its preprocessing and its hyperparameters found from the training rows alone. The out-of-fold predictions then
    decide which models stay, their weights and the calibration of probabilities, as in ensemble selection and the Super
    Learner. The result is a weighted mean of the fits, and `generalization_error` gives its internal validation with no
    further training.

    This is short for ``train(crosstraining(models, ...), X, y, ...)``.

    Parameters
    ----------
    X : array, table or recordings, (rows, features)
        The features (inputs, predictors): an array, a list of rows, a dict of columns, or a pandas or polars frame. A
        1-D X is one feature. Text, categories, ranges such as "30-59" and missing values need no encoding, scaling or
        imputation. Outliers and missing-value codes such as -999 warn. For signals, pass ``recordings(signals, fs)``.
    y : array or table, (rows,) or (rows, outputs)
        The outcome (target): numbers, or class labels of any type. For survival two columns: the time, and then the
        event (1 or True; 0 or False is censored).
    models : Model or list of Models, optional
        The candidate models (base learners), such as ``[ridge(), rbf(), forest()]``. By default a dozen or so are
        chosen from the task and the shape of the data: linear models, Gaussian processes, neural networks, tree
        ensembles and others. Only that default set leaves gross outliers of y out of training, after a warning.
    partitions : int, matrix (rows, partitions) or scikit-learn splitter, optional
        The cross-validation folds. A count gives that many disjoint test sets, stratified by class or event; 1 holds
        out a fifth of the rows, and makes the error estimate optimistic. In a matrix each column is one split, in which
        0 trains, 1 tests, and any other number leaves the row out. By default 5, or with the default `models` from 3
        (over 30,000 rows) to 10 (up to 150 rows).
    repeats : int, optional
        How often the folds are drawn anew (repeated cross-validation), which steadies the result on few rows. By
        default once, or more on small data and with `effort`. With `ordered`, the borders of the blocks move. A matrix,
        or a splitter with a fixed ``random_state``, gives the same folds again, and only the members' seeds differ.
    select : {"greedy", "best", "classic"}, default "greedy"
        How the ensemble is formed. "greedy" is stacking: non-negative weights that sum to 1 are fitted to the
        out-of-fold predictions. "best" keeps the best model of each fold. "classic" is the two-stage selection of the
        MATLAB toolbox ENTOOL.
    weighting : {"equal", "error"}, default "equal"
        "equal" leaves the weights as `select` gave them. "error" divides each member's weight by its error on its test
        fold.
    ordered : bool, default False
        True says that the rows are in order of time, so that the test sets of all splits are contiguous blocks. Set it
        for time series and for data that drift.
    gap : int, default 0
        With `ordered`, how many rows on each side of a test block are kept out of training. Set it to the distance over
        which rows overlap or are correlated.
    time_limit : float, optional
        Seconds after which the best ensemble so far is returned; by default there is no limit. At least one member
        always trains. With a limit, `seed` no longer fixes the result.
    effort : int, default 1
        Spends up to about this many times the time on more repeats and, with the default `models`, on more candidates
        and other hyperparameters for the leading ones. Expect a small gain.
    keep_rows : bool, default True
        False gives a model to share without its training data. It uses only kinds that predict without stored rows, and
        keeps only refits on all rows. `generalization_error` still has its metrics, but `out_of_train`,
        `predict_interval` and `novelty` no longer work. This is no formal privacy guarantee.
    refit : bool, optional
        Whether each selected model is also trained on all rows, once for each repeat. Those members get two thirds of
        its weight. By default True, unless `models`, `partitions` or another `select` is given. `mars` and `polynomial`
        get no such refit, because one untested choice of terms would weigh too much.
    nonnegative : bool, optional
        Whether predictions and prediction intervals stop at 0, as for a concentration. By default they do if y is never
        negative and comes within one standard deviation of 0.
    sampleclass : array of int, (rows,), optional
        Keeps rows out without cutting the table: 0 trains, and a row with any other number has no influence at all. By
        default all rows train.
    trainparams : dict, optional
        Overrides the arguments from `models` to `nonnegative` by name, as in ``{"partitions": 10}``. It does not reach
        the candidates: set their hyperparameters in their constructors.
    eps : float, default 0
        For regression, errors smaller than this, in the units of y, cost nothing in training (an epsilon-insensitive
        loss). Set it to a tolerance below which errors do not matter. Default candidates that cannot honour it are left
        out.
    weights : array of numbers, (rows,), optional
        Sample weights; by default equal. Only their ratios matter, and a row of weight 0 has no influence at all. For a
        rate (``task="count"``), give the exposures.
    groups : array of labels, (rows,), optional
        The patient, batch or site of each row. A group stays on one side of every split, and confidence intervals go by
        group. Set it whenever rows are not independent, or the error estimate is too optimistic.
    task : {"regression", "classification", "survival", "count", "ordinal"}, optional
        By default text, boolean or categorical y, and y of exactly {0, 1} or {-1, 1}, is classification; a structured
        array of one boolean and one number is survival; and the rest is regression. Set it for counts, grades
        (ordinal), survival in two plain columns, and classes that are coded as other numbers.
    seed : int, optional
        Makes the result reproducible, for any `n_jobs`. By default one is drawn, and kept in ``model.info["seed"]``.
    n_jobs : int, optional
        The number of threads. None or -1 uses all the cores that the process is allowed, and -2 all but one.
    progress : bool, optional
        Whether to show a progress bar. By default long work shows one on a terminal or in a notebook.

    Returns
    -------
    Model
        The trained ensemble, for `predict`, `generalization_error`, `write_report` and `save`. Print it for each
        candidate's out-of-fold error and weight. It has:

        - ``members`` and ``weights``, the trained models and their shares of the mean.
        - ``info["leaderboard"]``, the printed table as dicts.
        - ``info["training"]`` and ``info["test"]``, boolean (rows, partitions) matrices, and
          ``info["member_partition"]``, each member's column in them. Refits have the last columns, with no test rows.

    References
    ----------
    - Wichard, J. D. and Ogorzalek, M. (2004). Time series prediction with ensemble models. *IEEE International Joint
      Conference on Neural Networks*, 1625-1630.
    - Wolpert, D. H. (1992). Stacked generalization. *Neural Networks* 5, 241-259.
    - Breiman, L. (1996). Stacked regressions. *Machine Learning* 24, 49-64.
    - Caruana, R. et al. (2004). Ensemble selection from libraries of models. *International Conference on Machine
      Learning*.
    - van der Laan, M. J., Polley, E. C. and Hubbard, A. E. (2007). Super learner. *Statistical Applications in Genetics
      and Molecular Biology* 6, article 25.
    - Guo, C. et al. (2017). On calibration of modern neural networks. *International Conference on Machine Learning*,
      1321-1330.

    Examples
    --------
    >>> X = np.random.default_rng(0).uniform(-2, 2, size=(100, 2))
    >>> model = et.crosstrain(X, X[:, 0] * X[:, 1], seed=0)
    >>> et.predict(model, [[1.0, 1.5]]).round(1)
    array([1.5])
    """
    untrained = crosstraining(
        models,
        partitions=partitions,
        repeats=repeats,
        select=select,
        weighting=weighting,
        ordered=ordered,
        gap=gap,
        time_limit=time_limit,
        effort=effort,
        keep_rows=keep_rows,
        refit=refit,
        nonnegative=nonnegative,
    )
    return train(
        untrained,
        X,
        y,
        sampleclass,
        trainparams,
        eps,
        weights,
        groups=groups,
        task=task,
        seed=seed,
        n_jobs=n_jobs,
        progress=progress,
    )
