"""Records a run's states, to compare runs with and without fast paths."""

from simtdbg.engine.checkpoints.digests import digests
from tests.support import start

TYPES = ("char", "short", "int", "float", "double", "int2", "float4", "uchar4")


def states(program, times, prepare=None, **settings):
    run = start(program, **settings)
    if prepare:
        prepare(run.machine)
    found = []
    for time in times:
        while run.machine.time < time and not run.machine.ended:
            run.machine.run(time - run.machine.time)
        found.append(digests(run.machine))
    return run, (found, run.stdout, [(fault.kind, fault.time, fault.count) for fault in run.faults])
