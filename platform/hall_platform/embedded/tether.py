"""Becomes a program that, on Linux, is signalled when its parent dies: `tether.py PARENT SIGNAL UID GID PROGRAM…`."""

import ctypes
import os
import signal
import sys

PR_SET_PDEATHSIG = 1

if __name__ == "__main__":
    parent, last_signal, uid, gid = map(int, sys.argv[1:5])
    if uid != os.geteuid():
        os.setgroups([])
        os.setgid(gid)
        os.setuid(uid)
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, last_signal)  # a change of user clears it, so it comes second
    if os.getppid() == parent:
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
        os.execv(sys.argv[5], sys.argv[5:])
