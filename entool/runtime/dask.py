"""Running jobs on the Dask cluster that `joblib.parallel_config(backend="dask")` names.

Everything travels as pickled bytes. Dask then has no reason to look inside, its scheduler need not know a model, and a
worker gets exactly the arrays that a local job would.
"""

from __future__ import annotations

import io
import pickle
import sys
import time
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError
from typing import Any

from entool.runtime.deadlines import checkpoint

# For types that need more on a worker than their plain pickle: how to reduce them on the way there.
REDUCERS: dict[type, Callable[[Any], tuple[Any, ...]]] = {}
MOST_SENDINGS = 3
POLL_SECONDS = 0.01


def active_client() -> Any:
    """The Dask client that this thread has chosen, or None. Inside a worker's job it is None: waiting there for
    other jobs could take every thread of the cluster.
    """
    if "distributed" not in sys.modules:
        return None
    import distributed
    from joblib.parallel import get_active_backend

    client = getattr(get_active_backend()[0], "client", None)
    if not isinstance(client, distributed.Client):
        return None
    try:
        distributed.get_worker()
    except ValueError:
        return client
    return None


def scatter_and_map(
    client: Any,
    function: Callable[[Any, Any], Any],
    shared: Any,
    items: Sequence[Any],
    advance: Callable[[], None],
) -> list[Any]:
    """`[function(shared, item) for item in items]` on the workers. `shared` goes to each of them once.

    Dask itself reruns the jobs of a worker that dies. Only if `shared` is lost with it is that sent again.
    """
    common, packed = _pack((function, shared)), [_pack(item) for item in items]
    results: list[Any] = []
    for _ in range(MOST_SENDINGS):
        futures = []
        try:
            futures = [_ask_for_a_worker(client)]
            (there,) = client.scatter([common], broadcast=True, hash=False)
            futures.pop().release()
            futures = client.map(entool_job, packed[len(results) :], common=there, pure=False)
            for future in futures:
                while not future.done():
                    checkpoint()
                    time.sleep(POLL_SECONDS)
                failed, outcome = pickle.loads(future.result())
                if failed:
                    break
                future.release()
                results.append(outcome)
                advance()
        except (CancelledError, OSError) as error:
            lost = error
            continue
        finally:
            for future in futures:
                future.release()
        if failed:
            raise outcome
        return results
    raise RuntimeError(
        f"The Dask cluster lost the data or could not be reached, {MOST_SENDINGS} times. "
        "Check that it has workers, and that they have enough memory. If they are slow to start, call "
        "client.wait_for_workers(1) first, or raise the Client's timeout."
    ) from lost


def _ask_for_a_worker(client: Any) -> Any:
    """An adaptive cluster grows only for work that waits, and `scatter` waits for a worker without counting as any."""
    return client.submit(int, pure=False)


def entool_job(item: bytes, common: bytes) -> bytes:
    """Whether it failed, and the error or the result. As data, a job's error cannot be taken for the cluster's."""
    import cloudpickle

    function, shared = pickle.loads(common)
    try:
        return cloudpickle.dumps((False, function(shared, pickle.loads(item))))
    except Exception as error:
        return cloudpickle.dumps((True, error))


def _pack(value: Any) -> bytes:
    import cloudpickle

    class Pickler(cloudpickle.Pickler):
        def reducer_override(self, part: Any) -> Any:
            return REDUCERS.get(type(part), super().reducer_override)(part)  # type: ignore[misc]

    stream = io.BytesIO()
    try:
        Pickler(stream).dump(value)
    except (TypeError, pickle.PicklingError) as error:
        raise TypeError(
            f"A model cannot be sent to the Dask workers: {error}. Keep open files, locks and the like out of a "
            "kind's functions and parameters, or train outside parallel_config."
        ) from error
    return stream.getvalue()
