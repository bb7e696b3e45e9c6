"""The system calls that a sandbox is denied: those that no generator needs, and those that evade a limit."""

import errno
import socket
from functools import cache
from tempfile import TemporaryFile

from farm.core.errors import FarmError

_DENIED = (
    # Namespaces and mounts. The flags of clone3 can't be filtered; libraries fall back on clone.
    "chroot clone3 fsconfig fsmount fsopen fspick mount mount_setattr move_mount open_tree pivot_root setns",
    "umount2 unshare name_to_handle_at open_by_handle_at",
    # Other processes.
    "kcmp pidfd_getfd process_madvise process_vm_readv process_vm_writev ptrace",
    # The kernel's large and rarely needed parts, and the machine's administration.
    "add_key keyctl request_key bpf fanotify_init io_uring_enter io_uring_register io_uring_setup",
    "modify_ldt perf_event_open userfaultfd acct delete_module finit_module init_module ioperm iopl",
    "kexec_file_load kexec_load quotactl reboot swapoff swapon syslog",
    # Memory that belongs to no process and no file.
    "memfd_create memfd_secret mq_open msgget semget shmget",
)
_CLONE_NEWUSER = 0x10000000


@cache
def compiled_filter() -> bytes:
    """For bubblewrap's `--seccomp`. A denied call fails as on a kernel that lacks it."""
    try:
        import pyseccomp as seccomp
    except (RuntimeError, OSError):
        raise FarmError("This machine has no sandbox: the library libseccomp is not installed.") from None

    rules = seccomp.SyscallFilter(seccomp.ALLOW)
    for name in " ".join(_DENIED).split():
        if seccomp.resolve_syscall(seccomp.Arch.NATIVE, name) != -1:  # Older libraries don't know them all.
            rules.add_rule(seccomp.ERRNO(errno.ENOSYS), name)
    new_users = seccomp.Arg(0, seccomp.MASKED_EQ, _CLONE_NEWUSER, _CLONE_NEWUSER)
    rules.add_rule(seccomp.ERRNO(errno.EPERM), "clone", new_users)
    no_family = seccomp.ERRNO(errno.EAFNOSUPPORT)
    rules.add_rule(no_family, "socket", seccomp.Arg(0, seccomp.GT, socket.AF_NETLINK))
    for family in set(range(socket.AF_NETLINK)) - {socket.AF_UNIX, socket.AF_INET, socket.AF_INET6}:
        rules.add_rule(no_family, "socket", seccomp.Arg(0, seccomp.EQ, family))
    # It can take blocks beyond the limit on a file's size. After this error the C library writes them.
    rules.add_rule(seccomp.ERRNO(errno.EOPNOTSUPP), "fallocate")
    # Libraries that place their threads are told that they have.
    rules.add_rule(seccomp.ERRNO(0), "sched_setaffinity")
    with TemporaryFile() as file:
        rules.export_bpf(file)
        file.seek(0)
        return file.read()
