"""Ordinary GPU programs, which know nothing of blocksim: `python workloads.py NAME [TRACE]`.

Each prints a hash of its results. With TRACE, PyTorch's profiler writes a trace there.
"""

import contextlib
import fcntl
import hashlib
import os
import sys
import threading
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch

HEADS, HEAD_SIZE, LONGEST = 16, 128, 4096
LAUNCHES = 8

NEIGHBOURS = r"""
// A block for each cell of a particle simulation, which meets the particles of the cells beside it.
extern "C" __global__ void cell_forces(const int* first, const float4* at, float* force, int cells) {
    __shared__ float4 others[128];
    const int cell = blockIdx.x, begin = first[cell], end = first[cell + 1];
    if (begin == end) return;
    const int from = first[max(cell - 1, 0)], to = first[min(cell + 2, cells)];
    for (int base = begin; base < end; base += 128) {
        const int own = base + threadIdx.x;
        const float4 here = at[min(own, end - 1)];
        float sum = 0;
        for (int tile = from; tile < to; tile += 128) {
            __syncthreads();
            others[threadIdx.x] = at[min(tile + threadIdx.x, to - 1)];
            __syncthreads();
            for (int other = 0; other < min(128, to - tile); ++other) {
                const float4 there = others[other];
                const float x = there.x - here.x, y = there.y - here.y, z = there.z - here.z;
                sum += there.w * rsqrtf(x * x + y * y + z * z + 1e-3f);
            }
        }
        if (own < end) force[own] = sum;
    }
}
"""

Workload = Callable[[], Iterator[Any]]


def lengths(launch: int) -> list[int]:
    random = np.random.default_rng(launch)
    drawn = random.lognormal(6.3, 1.0, size=6 + 4 * launch)
    return [int(length) for length in drawn.clip(32, LONGEST)]


def attention() -> Iterator[Any]:
    """FlashAttention's forward and backward pass, on packed sequences."""
    for launch in range(LAUNCHES):
        ends = torch.tensor([0, *lengths(launch)]).cumsum(0).int().cuda()
        shape = (4, sum(lengths(launch)), HEADS, HEAD_SIZE)
        q, k, v, change = torch.randn(shape, dtype=torch.bfloat16, device="cuda")
        batch = (ends, ends, LONGEST, LONGEST, 0.0, False)
        out, sums, state, unused, _ = torch.ops.aten._flash_attention_forward(
            q, k, v, *batch, False
        )
        back = torch.ops.aten._flash_attention_backward(
            change, q, k, v, out, sums, *batch, state, unused
        )
        # The queries' gradient is summed by atomics, in no fixed order.
        yield from (out, back[1], back[2])


def experts() -> Iterator[Any]:
    """A Triton product for each expert, on a grid with room for the busiest."""
    from triton_kernels import expert_product

    weights = torch.randn(32, 2048, 1024, dtype=torch.bfloat16, device="cuda")
    for launch in range(LAUNCHES):
        tokens = np.random.default_rng(launch).lognormal(5 + launch / 5, 1.0, 32).clip(0, 4096)
        ends = torch.tensor([0, *tokens.astype(int)]).cumsum(0).int().cuda()
        given = torch.randn(int(ends[-1]), 2048, dtype=torch.bfloat16, device="cuda")
        out = torch.zeros(len(given), 1024, dtype=torch.bfloat16, device="cuda")
        expert_product[8, 32, 32](given, weights, out, ends, 2048, 1024, 128, num_warps=8)
        yield out


def particles() -> Iterator[Any]:
    """A CuPy kernel over the cells of a clumped gas."""
    import cupy

    kernel = cupy.RawKernel(NEIGHBOURS, "cell_forces")
    for launch in range(LAUNCHES):
        random, cells = np.random.default_rng(launch), 2000 + 900 * launch
        counts = random.lognormal(4.6, 0.9, cells).clip(0, 1500) * (random.random(cells) < 0.6)
        first = np.concatenate([[0], counts.astype(np.int32).cumsum()]).astype(np.int32)
        at = cupy.asarray(random.random((first[-1], 4), dtype=np.float32))
        force = cupy.zeros(len(at), cupy.float32)
        kernel((cells,), (128,), (cupy.asarray(first), at, force, np.int32(cells)))
        yield torch.from_dlpack(force)


def product() -> Iterator[Any]:
    """cuBLAS, whose kernels for this card are persistent and use `wgmma` and bulk copies."""
    for size in (2048, 4096):
        a, b = torch.randn(2, size, size, dtype=torch.bfloat16, device="cuda")
        yield from (a @ b for _ in range(4))


def graph() -> Iterator[Any]:
    """A step that is captured once and replayed."""
    ends = torch.tensor([0, *lengths(3)]).cumsum(0).int().cuda()
    given = torch.randn(sum(lengths(3)), HEADS * HEAD_SIZE, dtype=torch.bfloat16, device="cuda")
    weights = torch.randn(HEADS * HEAD_SIZE, HEADS * HEAD_SIZE).bfloat16().cuda() / 45

    def step() -> Any:
        q = (given @ weights).view(-1, HEADS, HEAD_SIZE)
        batch = (ends, ends, LONGEST, LONGEST, 0.0, True, False)
        return torch.ops.aten._flash_attention_forward(q, q, q, *batch)[0].relu()

    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda.synchronize()
        step()
    torch.cuda.synchronize()
    with torch.cuda.graph(captured := torch.cuda.CUDAGraph()):
        out = step()
    for _ in range(LAUNCHES):
        captured.replay()
        yield out


def threads() -> Iterator[Any]:
    """Two threads, each with a stream of its own."""
    given = [torch.randn(size, 4096, device="cuda") for size in (3000, 9000)]
    torch.cuda.synchronize()

    def work(which: int) -> None:
        with torch.cuda.stream(torch.cuda.Stream()):
            kept.append(given[which])
            given[which] = [given[which].cumsum(1) for _ in range(4)][-1]

    kept: list[Any] = []
    both = [threading.Thread(target=work, args=(which,)) for which in (0, 1)]
    for action in (threading.Thread.start, threading.Thread.join):
        for thread in both:
            action(thread)
    torch.cuda.synchronize()
    yield from given


def xla() -> Iterator[Any]:
    """JAX, which launches on streams of its own and gathers kernels into graphs."""
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    # Its autotuner would try other kernels in each run.
    os.environ["XLA_FLAGS"] = "--xla_gpu_autotune_level=0"
    import jax

    step = jax.jit(lambda a, b: jax.numpy.sort(jax.nn.softmax(a @ b)).cumsum(1))
    for rows in (3000, 9000):
        given = np.random.default_rng(rows).random((rows + 1024, 1024), dtype=np.float32)
        a, b = jax.device_put((given[:rows], given[rows:]))
        yield from (torch.from_numpy(np.array(step(a, b))) for _ in range(4))


WORKLOADS: dict[str, Workload] = {
    each.__name__: each for each in (attention, experts, particles, product, graph, threads, xla)
}


def main(name: str, trace: str | None = None) -> None:
    # Copies that are started together take the card in turn, each until it has exited.
    fcntl.flock(os.open(__file__, os.O_RDONLY), fcntl.LOCK_EX)
    torch.manual_seed(0)
    digest = hashlib.sha256()
    activities = [torch.profiler.ProfilerActivity.CUDA]
    watching = torch.profiler.profile(activities=activities) if trace else contextlib.nullcontext()
    with watching as profiler:
        for result in WORKLOADS[name]():
            digest.update(result.contiguous().view(torch.uint8).cpu().numpy().tobytes())
    if profiler is not None:
        profiler.export_chrome_trace(trace)
    print(digest.hexdigest())


if __name__ == "__main__":
    main(*sys.argv[1:])
