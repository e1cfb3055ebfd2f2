"""The transport to a child process: the daemon, or ssh with the daemon at its other end."""

import logging
import shutil
import subprocess
import threading
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import IO

from tracespool import _child
from tracespool._errors import Error, LoadError, TransportError

_EXIT_WAIT_S = 3
_ERROR_PREFIX = "error: "


class PipeTransport:
    def __init__(self, command: Sequence[str], address: str) -> None:
        program = shutil.which(command[0])
        if not program:
            raise TransportError(f"cannot start {command[0]}: there is no such program")
        with ExitStack() as cleanup:
            try:
                self._child = _child.start([program, *command[1:]], cleanup)
            except OSError as error:
                raise TransportError(f"cannot start {program}: {error}") from None
            self._cleanup = cleanup.pop_all()
        assert self._child.stdin and self._child.stdout
        self._requests, self._replies = self._child.stdin, self._child.stdout
        self._address = address
        self._writing, self._stopping = threading.Lock(), threading.Lock()
        self._failure: Error | None = None
        self._last_words: deque[str] = deque(maxlen=20)
        self._listener = threading.Thread(target=self._listen, name="tracespool-log", daemon=True)
        self._listener.start()

    @contextmanager
    def exchange(self, request: bytes) -> Iterator[IO[bytes]]:
        """After a failure the stream is out of step, so every later exchange repeats it."""
        if self._failure:
            raise self._failure
        try:
            with self._writing:
                self._write(request)
            yield self._replies
        except Exception as error:
            self._failure = self._explain(error)
            raise self._failure from None

    def cancel(self, request: bytes) -> None:
        if self._writing.acquire(blocking=False):
            with suppress(OSError, ValueError):  # The exchange reports a lost daemon.
                self._write(request)
            self._writing.release()

    def close(self) -> None:
        with self._stopping:
            self._child.terminate()
            with suppress(OSError):
                self._requests.close()
            with suppress(subprocess.TimeoutExpired):
                self._child.wait(_EXIT_WAIT_S)
            self._cleanup.close()
            self._child.wait()
        # Closing waits for a read, which lasts for as long as any process holds the other end.
        threading.Thread(target=self._replies.close, name="tracespool-close", daemon=True).start()

    def _write(self, request: bytes) -> None:
        self._requests.write(request)
        self._requests.flush()

    def _listen(self) -> None:
        """Passes on what the daemon says of damaged records. Its errors are raised instead."""
        assert self._child.stderr
        with self._child.stderr as lines:
            for line in lines:
                text = line.decode(errors="replace").rstrip()
                self._last_words.append(text)
                if not text.startswith(_ERROR_PREFIX):
                    logging.getLogger("tracespool").warning("%s: %s", self._address, text)

    def _explain(self, error: Exception) -> Error:
        status = None
        if isinstance(error, EOFError | OSError):
            with suppress(subprocess.TimeoutExpired):
                status = self._child.wait(_EXIT_WAIT_S)
        self.close()
        if status is None:
            return TransportError(f"{self._address}: {error}")
        self._listener.join(_EXIT_WAIT_S)
        words = "\n".join(self._last_words.copy())
        if status == 1 and _ERROR_PREFIX in words:  # It can fail before it has read a request.
            return LoadError(words.partition(_ERROR_PREFIX)[2])
        how = f"by signal {-status}" if status < 0 else f"with status {status}"
        return TransportError(f"lost {self._address}: its process ended {how}\n{words}".rstrip())
