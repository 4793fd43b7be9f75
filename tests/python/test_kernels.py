"""Kernels given as text, with NumPy arrays, on the real daemon and PoCL."""

from dataclasses import replace

import numpy as np
import pytest

import hone

SCALE = """
__kernel void scale(__global float *y, __global const float *x, float a, int n)
{
    for (int i = get_global_id(0) * ITEMS, j = 0; j < ITEMS && i < n; i++, j++)
        y[i] = a * x[i] + (ITEMS == 2 && i == n - 1);
}

__kernel void plain(__global float *y, __global const float *x, float a, int n)
{
    y[get_global_id(0)] = a * x[get_global_id(0)];
}
"""
X = np.linspace(-1, 1, 200, dtype=np.float32)
ON_ARRAYS = hone.Kernel(
    "scale",
    SCALE,
    args={"y": np.zeros_like(X), "x": X, "a": np.float32(0.1), "count": np.int32(X.size)},
    params={"ITEMS": [2, 1, 4]},
    constraints=["ITEMS < 4"],
    global_size=f"ceil_div({X.size}, ITEMS)",
    local_size=8,
    expected={"y": X.astype(np.float64) / 10},
)
ON_SHAPES = replace(
    ON_ARRAYS,
    args={
        "y": hone.Buffer(np.float32, "n", "write"),
        "x": hone.Buffer(np.float32, "n"),
        "a": np.float32(3),
        "count": hone.Scalar(np.int32, "n"),
    },
    params={"ITEMS": range(1, 3)},
    global_size="ceil_div(n, ITEMS)",
    expected={},
    reference="plain",
    reference_size="n",
)


def statuses(job):
    return {trial.config["ITEMS"]: trial.status for trial in job.trials()}


def test_an_expected_array_rejects_a_wrong_default(client):
    job = client.submit(ON_ARRAYS, {})
    [winner] = job.wait()
    assert statuses(job) == {2: "wrong", 1: "ok"}
    assert (winner.config, winner.details["reference"]) == ({"ITEMS": 1}, "expected")
    assert client.look_up("scale").time_ns == winner.time_ns > 0


def test_a_reference_kernel_checks_every_shape_and_lookups_give_the_plan(client):
    job = client.submit(ON_SHAPES, [{"n": 1000}, hone.Problem({"n": np.int64(100)}, weight=2)])
    assert [winner.shape for winner in job.wait()] == [{"n": 1000}, {"n": 100}]
    assert statuses(job) == {1: "ok", 2: "wrong"}
    assert [client.look_up("scale", {"n": n}).match for n in (100, 1000, 1 << 30)] == ["exact", "exact", "default"]

    near = client.look_up("scale", {"n": 1001})
    assert (near.match, near.stale, near.time_ns) == ("nearest", False, None)
    assert near.plan.launches == (hone.Launch("scale", ("y", "x", "a", "count"), (1008,), (8,)),)
    assert near.plan.argument_bytes == {"y": 4004, "x": 4004, "a": 4, "count": 4}
    assert "#define ITEMS 1\n" in near.plan.source


def test_a_kernel_that_is_always_wrong_fails_with_the_reason(client):
    with pytest.raises(hone.JobError, match="job 1 failed: .*no config was correct") as caught:
        client.tune(replace(ON_ARRAYS, expected={"y": X}))
    assert (caught.value.state, caught.value.answers) == ("failed", [])
    assert statuses(caught.value.job) == {2: "wrong", 1: "wrong"}


def test_the_tolerance_can_be_set(client):
    job = client.submit(replace(ON_ARRAYS, atol=1.5), {})
    job.wait()
    assert statuses(job) == {2: "ok", 1: "ok"}


def test_a_compiler_error_is_in_the_exception(client):
    with pytest.raises(hone.JobError, match="(?s)compile: .*undeclared identifier 'z'"):
        client.tune(replace(ON_ARRAYS, source=SCALE.replace("a * x[i]", "a * z[i]")), trials=1)


def test_values_reach_the_kernel_exactly_however_numpy_holds_them(client):
    source = """
    __kernel void copy(__global long *out, __global const short *in, long big, double tiny, float huge, float none)
    {
        int i = get_global_id(0);
        out[i] = big + in[i] + (tiny != 0.1 + 0.2) + (huge != -INFINITY) + (none == none) + (STEP / 4 != 0.5);
    }
    """
    table = np.random.default_rng(5).integers(-999, 999, (6, 8)).astype(">i2").T[::2]
    big = np.int64(2**60 + 1)
    kernel = hone.Kernel(
        "copy",
        source,
        args={
            "out": hone.Buffer(np.int64, table.size),
            "table": table,
            "big": big,
            "tiny": np.float64(0.1 + 0.2),
            "huge": np.float32(-np.inf),
            "none": np.float32(np.nan),
        },
        params={"STEP": np.array([2.0])},
        global_size=table.size,
        expected={"out": table.astype(np.int64) + big},
    )
    assert client.tune(kernel).details["counts"]["ok"] == 1


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"args": [X]}, "must be dicts"),
        ({"args": {"y": X, "a": 2.0}}, "argument 'a': a float has no dtype"),
        ({"args": {"y": X, "z": X.astype(np.complex64)}}, "argument 'z': a kernel cannot take complex64"),
        ({"args": {"y": np.int32(1)}}, "argument 'y': a scalar cannot be an output"),
        ({"args": {"y": X.astype(np.int8)}}, "values that int8 cannot hold"),
        ({"args": {"y": X.reshape(2, 100)}, "expected": {"y": X.reshape(100, 2)}}, "differ in shape"),
        ({"expected": {"y": X[1:]}}, "199 elements is given for a buffer of 200"),
        ({"outputs": "why"}, "'why' is not among the arguments"),
        ({"constraints": [lambda config: True]}, "a constraint is text"),
        ({"constraints": "ITEM < 4"}, "did you mean 'ITEMS'"),
        ({"params": {"ITEMS": [object()]}}, "is not a number"),
    ],
)
def test_mistakes_are_named(client, change, message):
    with pytest.raises(hone.InvalidError, match=message):
        client.submit(replace(ON_ARRAYS, **change), {})
