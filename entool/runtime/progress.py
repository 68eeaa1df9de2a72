"""The progress bar of a run."""

from __future__ import annotations

import sys
import threading
from collections.abc import Callable
from typing import Any

from entool.runtime.checks import check_flag

QUIET_SECONDS = 1.5


def _someone_watches() -> bool:
    """Standard error may be None, or any object that can write."""
    return "ipykernel" in sys.modules or getattr(sys.stderr, "isatty", bool)()


class Progress:
    """Counts the jobs of the first label that it meets. `wanted=None` shows it for long work that someone watches."""

    def __init__(self, wanted: bool | None) -> None:
        self._wanted = wanted if wanted is None else check_flag("progress", wanted)
        self._label: str | None = None
        self._bar: Any = None
        self._lock = threading.Lock()

    def expect(self, label: str | None, count: int) -> Callable[[], None]:
        """Announce jobs, and return what each calls when it is done."""
        if label is None or not (_someone_watches() if self._wanted is None else self._wanted):
            return lambda: None
        with self._lock:
            if self._bar is None:
                from tqdm import tqdm

                delay = 0 if self._wanted else QUIET_SECONDS
                self._label = label
                self._bar = tqdm(desc=label, total=0, delay=delay, leave=False, unit="fit", ascii=True)
            if label != self._label:
                return lambda: None
            self._bar.total += count
        return self._advance

    def _advance(self) -> None:
        with self._lock:
            self._bar.update()

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
