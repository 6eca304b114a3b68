"""Simulates a half-skipped grid in SimPy, and prints the mean runtime in microseconds.

Usage: simpy_model.py slot|block SLOTS BLOCKS WORK_NS SKIP_NS TRIALS

One process for each slot is SimPy's fastest form, with one event a block. A process for each
block, holding a `Resource`, is the usual one, and takes several.
"""

import random
import statistics
import sys
from collections.abc import Generator, Iterator

import simpy
from simpy.resources.resource import Request


def slot(env: simpy.Environment, times: Iterator[int]) -> Generator[simpy.Event, None, None]:
    for time in times:
        yield env.timeout(time)


def block(
    env: simpy.Environment, slots: simpy.Resource, request: Request, time: int
) -> Generator[simpy.Event, None, None]:
    yield env.timeout(time)
    slots.release(request)


def dispatcher(
    env: simpy.Environment, slots: simpy.Resource, times: Iterator[int]
) -> Generator[simpy.Event, None, None]:
    for time in times:
        request = slots.request()
        yield request
        env.process(block(env, slots, request, time))


def runtime_ns(form: str, slots: int, blocks: int, work_ns: int, skip_ns: int, trial: int) -> float:
    times = [skip_ns] * (blocks // 2) + [work_ns] * (blocks - blocks // 2)
    random.Random(trial).shuffle(times)
    waiting = iter(times)
    env = simpy.Environment()
    if form == "block":
        env.process(dispatcher(env, simpy.Resource(env, slots), waiting))
    else:
        for _ in range(slots):
            env.process(slot(env, waiting))
    env.run()
    return float(env.now)


def main() -> None:
    form = sys.argv[1]
    slots, blocks, work_ns, skip_ns, trials = map(int, sys.argv[2:])
    runtimes = (runtime_ns(form, slots, blocks, work_ns, skip_ns, n) for n in range(trials))
    print(statistics.fmean(runtimes) / 1e3)


if __name__ == "__main__":
    main()
