"""Handing freed memory back, which by default a process keeps for as long as it lives."""

import ctypes
import platform

import pyarrow as pa

GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
M_ARENA_MAX = -8  # from malloc.h


def use_one_heap() -> None:
    """Or Arrow, and each of the server's threads, would hold a heap of its own."""
    pa.set_memory_pool(pa.system_memory_pool())
    if GLIBC:
        GLIBC.mallopt(M_ARENA_MAX, 1)


def return_freed_memory() -> None:
    if GLIBC:
        GLIBC.malloc_trim(0)
