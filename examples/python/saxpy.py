"""Tunes y = a * x + y on NumPy arrays, then asks for the config of a size that was not tuned."""

import numpy as np

import hone

SOURCE = """
__kernel void saxpy(__global float *y, __global const float *x, float a, int n)
{
    int first = get_global_id(0) * ITEMS;
    for (int i = first; i < min(first + ITEMS, n); i++)
        y[i] += a * x[i];
}
"""

n = 1 << 18
x, y = np.random.default_rng(1).random((2, n), dtype=np.float32)

kernel = hone.Kernel(
    "saxpy",
    SOURCE,
    args={"y": y, "x": x, "a": np.float32(2), "n": hone.Scalar(np.int32, "n")},
    params={"BLOCK": [16, 256], "ITEMS": [1, 4, 16]},
    constraints=["BLOCK * ITEMS <= 1024"],
    global_size="ceil_div(n, ITEMS)",
    local_size="BLOCK",
    expected={"y": 2 * x + y},
)
winner = hone.tune(kernel, {"n": n})
print(f"tuned: {winner.config} in {winner.time_ns} ns")

answer = hone.look_up("saxpy", {"n": 300_000})
print(f"{answer.match}: {answer.config}")
