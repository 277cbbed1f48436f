"""Finds the records of host threads."""

from simtdbg.engine.core.state.records import HostThread, Warp, Worker
from simtdbg.pynative.subset import inline


@inline
def main_thread(m: Worker) -> HostThread:
    """Returns the head of the list of live threads, or the record at 0 if there is no host code."""
    return HostThread.at(m, m.state.main_thread)


@inline
def current_thread(m: Worker) -> HostThread:
    return HostThread.at(m, Warp.at(m, m.state.host).block)
