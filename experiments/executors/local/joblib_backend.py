"""A joblib backend on plain threads.

joblib's own thread backend holds named semaphores wherever processes are not forked, as from Python 3.14.
A killed sweep would leave those behind in /dev/shm.
"""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from joblib import ParallelBackendBase


class ThreadBackend(ParallelBackendBase):  # type: ignore[misc]
    supports_retrieve_callback = True

    def effective_n_jobs(self, n_jobs: int) -> int:
        return n_jobs

    def configure(self, n_jobs: int, **_: object) -> int:
        self.executor = ThreadPoolExecutor(n_jobs)
        return n_jobs

    def submit(self, func: Callable[[], Any], callback: Callable[[Future[Any]], None]) -> Future[Any]:
        (future := self.executor.submit(func)).add_done_callback(callback)
        return future

    def retrieve_result_callback(self, future: Future[Any]) -> Any:
        return future.result()

    def terminate(self) -> None:
        self.executor.shutdown(wait=False, cancel_futures=True)
