"""Triton kernels whose blocks do unequal work."""

import triton
import triton.language as tl


@triton.jit
def expert_product(
    given: tl.tensor,
    weights: tl.tensor,
    out: tl.tensor,
    ends: tl.tensor,
    K: tl.constexpr,
    N: tl.constexpr,
    TILE: tl.constexpr,
) -> None:
    expert = tl.program_id(2)
    first, end = tl.load(ends + expert) + TILE * tl.program_id(1), tl.load(ends + expert + 1)
    if first >= end:
        return
    rows, columns = first + tl.arange(0, TILE), TILE * tl.program_id(0) + tl.arange(0, TILE)
    total = tl.zeros((TILE, TILE), tl.float32)
    for start in range(0, K, 64):
        inner = start + tl.arange(0, 64)
        left = tl.load(given + rows[:, None] * K + inner[None, :], rows[:, None] < end, 0.0)
        right = tl.load(weights + (expert * K + inner[:, None]) * N + columns[None, :])
        total = tl.dot(left, right, total)
    tl.store(out + rows[:, None] * N + columns[None, :], total.to(tl.bfloat16), rows[:, None] < end)


@triton.jit
def tile_product(
    tiles: tl.tensor,
    columns: tl.tensor,
    ends: tl.tensor,
    given: tl.tensor,
    out: tl.tensor,
    N: tl.constexpr,
) -> None:
    """A matrix that is stored as rows of 64 by 64 tiles, times a dense one."""
    row, side = tl.program_id(1), tl.arange(0, 64)
    first, end = tl.load(ends + row), tl.load(ends + row + 1)
    if first == end:
        return
    across = 128 * tl.program_id(0) + tl.arange(0, 128)[None, :]
    total = tl.zeros((64, 128), tl.float32)
    for tile in range(first, end):
        left = tl.load(tiles + tile * 4096 + side[:, None] * 64 + side[None, :])
        right = tl.load(given + (tl.load(columns + tile) * 64 + side[:, None]) * N + across)
        total = tl.dot(left, right, total)
    tl.store(out + (row * 64 + side[:, None]) * N + across, total.to(tl.bfloat16))


@triton.jit
def ragged_norm(given: tl.tensor, out: tl.tensor, ends: tl.tensor) -> None:
    """Scales each row, of any length, to a root mean square of 1."""
    first, end = tl.load(ends + tl.program_id(0)), tl.load(ends + tl.program_id(0) + 1)
    squares = tl.zeros((1024,), tl.float32)
    for start in range(first, end, 1024):
        at = start + tl.arange(0, 1024)
        values = tl.load(given + at, at < end, 0.0)
        squares += values * values
    scale = tl.rsqrt(tl.sum(squares, 0) / (end - first))
    for start in range(first, end, 1024):
        at = start + tl.arange(0, 1024)
        tl.store(out + at, scale * tl.load(given + at, at < end), at < end)
