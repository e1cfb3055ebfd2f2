"""Runs the binary on a real pseudo-terminal, and types at it."""

import os
import pty
import select
import signal
import termios
import time
from pathlib import Path

from tests.support.shell import BINARY, TIMEOUT_S


class Terminal:
    def __init__(self, *arguments: str | Path, home: Path) -> None:
        self.unread = ""
        self.status: int | None = None
        self.pid, self.fd = pty.fork()
        if self.pid == 0:
            os.execve(BINARY, (BINARY, *arguments), {"HOME": str(home), "TERM": "xterm"})

    def __enter__(self) -> "Terminal":
        return self

    def __exit__(self, *_: object) -> None:
        if self.status is None:
            os.kill(self.pid, signal.SIGKILL)
            os.waitpid(self.pid, 0)
        os.close(self.fd)

    def type(self, keys: str) -> None:
        os.write(self.fd, keys.encode())

    def expect(self, text: str) -> str:
        """Waits for `text`, and returns what was shown since the last call, up to its end."""
        deadline = time.monotonic() + TIMEOUT_S
        while text not in self.unread:
            assert time.monotonic() < deadline and self._read(), f"no {text!r} in {self.unread!r}"
        before, _, self.unread = self.unread.partition(text)
        return before + text

    def expect_prompt(self, prompt: str = "> ") -> str:
        """Also waits for the editor to take over the keyboard, which follows the prompt."""
        shown = self.expect(prompt)
        deadline = time.monotonic() + TIMEOUT_S
        while termios.tcgetattr(self.fd)[3] & termios.ICANON:
            assert time.monotonic() < deadline
            time.sleep(0.005)
        return shown

    def enter(self, line: str, prompt: str = "> ") -> str:
        """Types a line, and returns what is shown between it and the next prompt."""
        self.type(line + "\r")
        self.expect("\n")
        return self.expect_prompt(prompt)

    def finish(self) -> int:
        """Waits for the program to end, and returns its exit code."""
        while self._read():
            pass
        self.status = os.waitstatus_to_exitcode(os.waitpid(self.pid, 0)[1])
        return self.status

    def _read(self) -> bool:
        assert select.select([self.fd], [], [], TIMEOUT_S)[0], f"stuck after {self.unread!r}"
        try:
            data = os.read(self.fd, 65536)
        except OSError:  # The program has closed its side.
            return False
        self.unread += data.decode(errors="replace").replace("\r\n", "\n")
        return bool(data)
