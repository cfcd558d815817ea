"""`ProcessGroup`: a process and all that it starts, which end when this process does, however it ends.

Ctrl-C does not reach a group, since it is the parent's to handle.
"""

import contextlib
import ctypes
import os
import signal
import struct
import subprocess
import sys
from typing import Any

if sys.platform == "win32":
    _KERNEL = ctypes.WinDLL("kernel32")
    _KERNEL.CreateJobObjectW.restype = ctypes.c_void_p
    _EXTENDED_LIMIT_INFORMATION, _KILL_ON_JOB_CLOSE = 9, 0x2000
    _LIMITS = struct.pack("16xI124x", _KILL_ON_JOB_CLOSE)  # JOBOBJECT_EXTENDED_LIMIT_INFORMATION, with its flags.

    class ProcessGroup:
        """A job object, which Windows ends when its last handle is closed."""

        def __init__(self, command: list[str], **options: Any) -> None:
            self.leader = subprocess.Popen(command, creationflags=subprocess.CREATE_NEW_PROCESS_GROUP, **options)
            self._job = ctypes.c_void_p(_KERNEL.CreateJobObjectW(None, None))
            _KERNEL.SetInformationJobObject(self._job, _EXTENDED_LIMIT_INFORMATION, _LIMITS, len(_LIMITS))
            _KERNEL.AssignProcessToJobObject(self._job, ctypes.c_void_p(int(self.leader._handle)))  # noqa: SLF001

        def kill(self) -> None:
            job, self._job = self._job, ctypes.c_void_p()
            _KERNEL.CloseHandle(job)
            self.leader.kill()
            self.leader.wait()

else:

    class ProcessGroup:
        """A session, and a shell that kills it when a pipe from this process closes, as it does even on SIGKILL."""

        def __init__(self, command: list[str], **options: Any) -> None:
            self.leader = subprocess.Popen(command, start_new_session=True, **options)
            self._watchdog = subprocess.Popen(
                ["/bin/sh", "-c", f"read line; kill -s KILL -- -{self.leader.pid}"],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )

        def kill(self) -> None:
            with contextlib.suppress(OSError):  # The group is gone already.
                os.killpg(self.leader.pid, signal.SIGKILL)
            with self._watchdog:
                self._watchdog.kill()
            self.leader.kill()
            self.leader.wait()
