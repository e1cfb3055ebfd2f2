"""Starts a process that Ctrl-C does not reach, and that ends when this one does, however that is.

The end of its input is not enough: ssh would only pass that on, and wait for the running query.
"""

import subprocess
import sys
from collections.abc import Sequence
from contextlib import ExitStack
from subprocess import PIPE

if sys.platform == "win32":
    import ctypes
    from ctypes import wintypes

    _KILL_ON_JOB_CLOSE, _EXTENDED_LIMITS, _SET_QUOTA_AND_TERMINATE = 0x2000, 9, 0x0101

    class _JobLimits(ctypes.Structure):
        """JOBOBJECT_EXTENDED_LIMIT_INFORMATION."""

        _fields_ = (
            ("time_limits", ctypes.c_int64 * 2),
            ("flags", wintypes.DWORD),
            ("other_limits", ctypes.c_size_t * 5),
            ("io_counters", ctypes.c_uint64 * 6),
            ("memory_limits", ctypes.c_size_t * 4),
        )

    _kernel = ctypes.WinDLL("kernel32", use_last_error=True)
    _kernel.CreateJobObjectW.restype = _kernel.OpenProcess.restype = wintypes.HANDLE

    def _checked(result: int | None) -> int:
        if not result:
            raise ctypes.WinError(ctypes.get_last_error())
        return result

    def _owned(handle: int | None, cleanup: ExitStack) -> wintypes.HANDLE:
        owned = wintypes.HANDLE(_checked(handle))
        cleanup.callback(_kernel.CloseHandle, owned)
        return owned

    def start(command: Sequence[str], cleanup: ExitStack) -> subprocess.Popen[bytes]:
        """Windows kills the processes of a job when the last handle to it is closed."""
        job = _owned(_kernel.CreateJobObjectW(None, None), cleanup)
        limits = _JobLimits(flags=_KILL_ON_JOB_CLOSE)
        pointer, size = ctypes.byref(limits), ctypes.sizeof(limits)
        _checked(_kernel.SetInformationJobObject(job, _EXTENDED_LIMITS, pointer, size))
        flags = subprocess.CREATE_NEW_PROCESS_GROUP
        if not _kernel.GetConsoleCP():  # A program with no console must not gain a window.
            flags |= subprocess.CREATE_NO_WINDOW
        child = subprocess.Popen(command, stdin=PIPE, stdout=PIPE, stderr=PIPE, creationflags=flags)
        cleanup.callback(child.kill)
        handle = _owned(_kernel.OpenProcess(_SET_QUOTA_AND_TERMINATE, False, child.pid), cleanup)
        # This fails for a child that has already ended, and its exit status tells more.
        if not _kernel.AssignProcessToJobObject(job, handle):
            _checked(child.poll() is not None)
        return child

else:

    def start(command: Sequence[str], cleanup: ExitStack) -> subprocess.Popen[bytes]:
        """The child keeps the terminal, for ssh's prompts. A watcher waits for its pipe to end."""
        deaf = ["/bin/sh", "-c", 'trap "" INT; exec "$@"', "sh", *command]
        child = subprocess.Popen(deaf, stdin=PIPE, stdout=PIPE, stderr=PIPE)
        cleanup.callback(child.kill)
        watcher = subprocess.Popen(
            ["/bin/sh", "-c", f"read line; kill {child.pid}"],
            stdin=PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        cleanup.callback(watcher.communicate)
        cleanup.callback(watcher.kill)
        return child
