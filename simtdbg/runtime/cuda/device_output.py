"""Hands what kernels have printed to the host's `stdout`, as CUDA does at each synchronisation."""

from simtdbg.runtime.calls import Context
from simtdbg.runtime.libc.files import write
from simtdbg.runtime.state import STDOUT


def flush_device_output(context: Context) -> None:
    state = context.state
    if state.device_output:
        text = b"".join(state.device_output)
        state.device_output, state.device_output_bytes = [], 0
        if STDOUT in state.files:
            write(context, state.files[STDOUT], text)
