"""A worker's process: `WorkerProcess` starts and calls it, and `_serve` runs inside it.

No pool library fits: pebble's workers rerun the caller's script, and loky's outlive a killed parent.
"""

import logging
import os
import subprocess
import sys
import threading
import warnings
from collections.abc import Mapping
from contextlib import suppress
from multiprocessing.connection import Connection, Pipe
from pathlib import Path
from typing import Any

from auditkit.errors import InputError, LimitReached, describe
from auditkit.models.calls import Caller
from auditkit.running.faults import InputsWanted, WorkerDied

_THREAD_VARIABLES = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS", "RAYON_NUM_THREADS")


class WorkerProcess:
    def __init__(self, threads: int, variables: Mapping[str, str], folder: Path, root: Path = Path()) -> None:
        """`folder` is its working directory, and `root` holds the files that were sent to it."""
        path = os.pathsep.join(str(Path(entry).absolute()) for entry in sys.path)
        variables = {**os.environ, **dict.fromkeys(_THREAD_VARIABLES, str(threads)), "PYTHONPATH": path, **variables}
        self._connection, theirs = Pipe()
        with theirs:
            # A session of its own keeps Ctrl-C from the worker, and lets one kill end all that the model started.
            self._process = subprocess.Popen(
                [sys.executable, "-uP", "-m", __name__, str(theirs.fileno()), str(root)],
                stdin=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                start_new_session=True,
                env=variables,
                cwd=folder,
            )
        # Nothing is ever written to this shell's input, which closes when this process ends, even by kill -9. A thread
        # inside the worker could not do the same, since C code that is stuck can keep every thread from running.
        self._watchdog = subprocess.Popen(
            ["/bin/sh", "-c", f"read line; kill -s KILL -- -{self._process.pid}"],
            stdin=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        self._reaper = threading.Thread(target=self._reap, daemon=True)
        self._reaper.start()

    def wait_until_started(self) -> None:
        """Unlike a Ray actor, a local process never waits for free CPUs."""

    def call(self, method: str, argument: object) -> Any:
        try:
            self._connection.send((method, argument))
            answer = self._connection.recv()
        except (EOFError, OSError):
            raise WorkerDied(self._process.wait()) from None
        if isinstance(answer, InputError):
            raise answer
        return answer

    def close(self) -> None:
        self._process.kill()
        self._reaper.join()

    def _reap(self) -> None:
        """Processes that the model forked would outlive the worker, and keep its end of the pipe open."""
        self._process.wait()
        self._watchdog.communicate()


def _serve(connection: Connection, root: Path) -> None:
    if not sys.warnoptions:
        warnings.simplefilter("ignore")
        logging.disable(logging.WARNING)
    from auditkit.running.worker import Worker

    def ask_parent(inputs: int) -> bool:
        connection.send(InputsWanted(inputs))
        return connection.recv()[1]

    Caller.ask_parent = ask_parent
    worker = Worker(root)
    with suppress(EOFError, ConnectionError):
        while True:
            method, argument = connection.recv()
            try:
                answer = getattr(worker, method)(argument)
            except LimitReached as error:
                answer = error
            except Exception as error:
                cause = str(error) if isinstance(error, InputError) else describe(error)
                answer = InputError(f"A worker cannot {method} what it was sent. {cause}")
            connection.send(answer)


if __name__ == "__main__":
    _serve(Connection(int(sys.argv[1])), Path(sys.argv[2]))
