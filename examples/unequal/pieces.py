"""What the example kernels share: launching them as they are, or as the advice says.

In each, a block folds its own stretch of a list into one result for each thread. A kernel's source
gives `Result`, `fold` and `joined`, and the macros that `KERNELS` uses.
"""

import argparse
import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cupy
import numpy as np
from numpy.typing import NDArray

Integers = NDArray[np.int64]
Floats = NDArray[np.float32]

REPEATS = 15

KERNELS = r"""
extern "C" __global__ void NAME(PARAMETERS, const int* __restrict__ offsets, Result* results) {
    const int begin = offsets[blockIdx.x], end = offsets[blockIdx.x + 1];
    if (begin == end) return;
    results[blockIdx.x * blockDim.x + threadIdx.x] = fold(ARGUMENTS, blockIdx.x, begin, end);
}

// A piece holds its block, the two ends of its stretch, and the row that takes its result.
extern "C" __global__ void in_pieces(PARAMETERS, const int4* __restrict__ pieces, Result* results) {
    const int4 piece = pieces[blockIdx.x];
    if (piece.y == piece.z) return;
    results[piece.w * blockDim.x + threadIdx.x] = fold(ARGUMENTS, piece.x, piece.y, piece.z);
}

// One block for each that was cut: its row, and the two ends of the rows of its pieces.
extern "C" __global__ void join_pieces(const int* __restrict__ joins, Result* results) {
    const int* const join = joins + 3 * blockIdx.x;
    const int block = join[0], begin = join[1], end = join[2];
    Result all = results[begin * blockDim.x + threadIdx.x];
#pragma unroll 8
    for (int row = begin + 1; row < end; ++row) {
        all = joined(all, results[row * blockDim.x + threadIdx.x]);
    }
    results[block * blockDim.x + threadIdx.x] = all;
}

// Keeps the card busy while the host queues what follows, so that no gap is the host's.
extern "C" __global__ void hold() {
    const long long start = clock64();
    while (clock64() - start < 600000) {}
}
"""


@dataclass
class Problem:
    """A kernel with its data. Block b has `lengths[b]` items, and starts from `empty`."""

    name: str
    source: str
    threads: int
    arrays: list[NDArray[Any]]
    lengths: Integers
    empty: list[float]


@dataclass
class Pieces:
    """In launch order: piece `index` of the `count` that `block` is cut into."""

    block: Integers
    index: Integers
    count: Integers

    def taken(self, order: Integers) -> "Pieces":
        return Pieces(self.block[order], self.index[order], self.count[order])


def pieces_of(remedy: str, lengths: Integers) -> Pieces:
    """The pieces that a remedy's name stands for, on a line of blocks."""
    blocks = np.arange(len(lengths))
    pieces = Pieces(blocks, np.zeros_like(blocks), np.ones_like(blocks))
    for step in remedy.split("+"):
        kind, _, number = step.partition("-")
        own = lengths[pieces.block]
        if kind in ("cut", "split"):
            count = -(-own * int(number) // own.max())
            # A split launches the same number for every block, and the spare ones exit.
            launched = count if kind == "cut" else np.full_like(count, int(number))
            index = np.arange(launched.sum()) - np.repeat(launched.cumsum() - launched, launched)
            count = np.repeat(np.maximum(count, 1), launched)
            pieces = Pieces(np.repeat(pieces.block, launched), index, count)
        elif step in ("heaviest-first", "sort-x"):
            pieces = pieces.taken(np.argsort(-own / pieces.count, kind="stable"))
        elif step == "reverse-x":
            pieces = pieces.taken(np.arange(len(own))[::-1])
        elif step == "exact-grid":
            pieces = pieces.taken(np.flatnonzero(own))
        elif step == "tight-grid":
            pieces = pieces.taken(np.arange(np.flatnonzero(own)[-1] + 1))
        elif step != "as-is":
            raise SystemExit(f"this example cannot follow `{step}`")
    return pieces


def first_advice(path: Path, lengths: Integers) -> Pieces:
    """The pieces of the first remedy in the output of `blocksim advise --format json`."""
    first = json.loads(path.read_text(encoding="utf-8"))["scenarios"][0]["remedies"][0]
    if first["pieces"] is None:
        return pieces_of(first["remedy"], lengths)
    return Pieces(*(np.array(first["pieces"][key]) for key in ("block", "index", "count")))


def tables(pieces: Pieces, lengths: Integers) -> tuple[Integers, Integers]:
    """What `in_pieces` and `join_pieces` read. The rows of pieces follow those of the blocks."""
    start, length = (lengths.cumsum() - lengths)[pieces.block], lengths[pieces.block]
    begin, end = (
        start + length * np.minimum(index, pieces.count) // pieces.count
        for index in (pieces.index, pieces.index + 1)
    )
    partial = np.flatnonzero((pieces.count > 1) & (begin < end))
    partial = partial[np.argsort(begin[partial])]
    row = pieces.block.copy()
    row[partial] = len(lengths) + np.arange(len(partial))
    cut, counts = np.unique(pieces.block[partial], return_counts=True)
    ends = len(lengths) + counts.cumsum()
    return np.stack([pieces.block, begin, end, row], 1), np.stack([cut, ends - counts, ends], 1)


class Program:
    """A problem on the card."""

    def __init__(self, problem: Problem) -> None:
        self.problem, self.module = problem, cupy.RawModule(code=problem.source + KERNELS)
        self.arrays = [cupy.asarray(np.ascontiguousarray(array)) for array in problem.arrays]

    def run(self, pieces: Pieces | None) -> Floats:
        """Launches the kernel or its pieces `REPEATS` times, and gives each block's results."""
        lengths, threads = self.problem.lengths, self.problem.threads
        if pieces is None:
            name, blocks = self.problem.name, len(lengths)
            work, joins = np.append(0, lengths.cumsum()), np.zeros((0, 3), np.int64)
        else:
            name, blocks = "in_pieces", len(pieces.block)
            work, joins = tables(pieces, lengths)
        rows = int(joins[:, 2].max(initial=len(lengths)))
        results = cupy.asarray(
            np.tile(np.array(self.problem.empty, np.float32), (rows, threads, 1))
        )
        listed = cupy.asarray(np.ascontiguousarray(work, np.int32))
        launches = [(name, blocks, threads, (*self.arrays, listed, results))]
        if len(joins):
            listed = cupy.asarray(np.ascontiguousarray(joins, np.int32))
            launches.append(("join_pieces", len(joins), threads, (listed, results)))
        for name, blocks, size, arguments in [("hold", 1, 1, ()), *launches] * REPEATS:
            self.module.get_function(name)((blocks,), (size,), arguments)
        return np.asarray(results[: len(lengths)].get(), np.float32)


def main(problem: Callable[[], Problem], description: str | None) -> None:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--advice", type=Path, help="follow the first remedy in this JSON file")
    parser.add_argument("--remedies", nargs="*", default=[], help="then try these, by name")
    arguments, program = parser.parse_args(), Program(problem())
    lengths = program.problem.lengths
    changes = [] if arguments.advice is None else [first_advice(arguments.advice, lengths)]
    changes += [pieces_of(remedy, lengths) for remedy in arguments.remedies]
    expected = program.run(None)
    if not np.isfinite(expected).all():
        raise SystemExit("the kernel's result is not finite")
    for pieces in changes:
        # Pieces add the same numbers in another order.
        if not np.allclose(program.run(pieces), expected, rtol=1e-3, atol=1e-3):
            raise SystemExit("a remedy changed the result")
    print(f"{len(lengths):,} blocks of up to {lengths.max():,} items, {lengths.sum():,} in all")
    if changes:
        print(f"{len(changes)} changed launches gave the same result")
