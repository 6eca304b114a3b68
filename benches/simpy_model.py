"""Simulates a half-skipped grid in SimPy, and prints the mean runtime in microseconds.

Usage: simpy_model.py SLOTS BLOCKS WORK_NS SKIP_NS TRIALS

One process for each slot is SimPy's fastest form. A process for each block, queueing on a
`Resource`, is the usual one, and takes several events a block where this takes one.
"""

import random
import statistics
import sys
from collections.abc import Generator, Iterator

import simpy


def slot(env: simpy.Environment, times: Iterator[int]) -> Generator[simpy.Event, None, None]:
    for time in times:
        yield env.timeout(time)


def runtime_ns(slots: int, blocks: int, work_ns: int, skip_ns: int, trial: int) -> float:
    times = [skip_ns] * (blocks // 2) + [work_ns] * (blocks - blocks // 2)
    random.Random(trial).shuffle(times)
    waiting = iter(times)
    env = simpy.Environment()
    for _ in range(slots):
        env.process(slot(env, waiting))
    env.run()
    return float(env.now)


def main() -> None:
    slots, blocks, work_ns, skip_ns, trials = map(int, sys.argv[1:])
    runtimes = (runtime_ns(slots, blocks, work_ns, skip_ns, trial) for trial in range(trials))
    print(statistics.fmean(runtimes) / 1e3)


if __name__ == "__main__":
    main()
