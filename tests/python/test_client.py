"""Jobs, lookups and finding the library, with the simulator's GEMM."""

import ctypes
import importlib.metadata
import importlib.resources
import json
import os
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import hone
from hone import _library

SIM = "sim:910b2"
SHAPE = {"m": 256, "n": 512, "k": 128}
ENDLESS = {"device": SIM, "space": "wide", "strategy": "random", "time": "5m"}
ROOT = Path(__file__).parents[2]


def run_python(*arguments, **environment):
    command = [sys.executable, *arguments]
    return subprocess.run(command, env=os.environ | environment, capture_output=True, text=True, timeout=120)


def job_states(client):
    return [job["state"] for job in client.call("jobs")["jobs"]]


def test_the_package_is_installed_with_its_types(client):
    assert Path(hone.__file__).is_relative_to(sys.prefix)
    assert (importlib.resources.files(hone) / "py.typed").is_file()
    assert importlib.metadata.version("hone-tuner") == client.call("status")["version"]


def test_the_structures_match_the_header():
    mirrors = {
        "hone_fault": _library.Fault,
        "hone_argument": _library.Argument,
        "hone_kernel_launch": _library.KernelLaunch,
        "hone_answer": _library.Answer,
    }
    facts = []
    for struct, mirror in mirrors.items():
        facts += [f"offsetof(struct {struct}, {name}) == {getattr(mirror, name).offset}" for name, _ in mirror._fields_]
        if struct != "hone_answer":  # It alone may grow at the end.
            facts.append(f"sizeof(struct {struct}) == {ctypes.sizeof(mirror)}")
    source = "".join(f'_Static_assert({fact}, "{fact}");' for fact in facts)
    command = ["gcc", "-fsyntax-only", "-include", ROOT / "client/hone.h", "-xc", "-"]
    subprocess.run(command, input=source, text=True, check=True)


def test_an_expression_is_tuned_and_found_in_another_spelling(client):
    def problem(expr):
        return hone.Problem({"rows": 8, "cols": 64}, {"b": "fp32:row_vector"}, {"expr": expr})

    winner = client.tune("elementwise/fused", problem("y=2*x+b"), trials=1)
    found = client.look_up("elementwise/fused", problem("y = (2 * x) + b"))
    assert (found.match, found.config, found.attributes) == ("exact", winner.config, {"expr": "y = 2 * x + b"})
    assert found.plan.argument_bytes["b"] == 64 * 4
    with pytest.raises(hone.InvalidError, match="column 5"):
        client.look_up("elementwise/fused", problem("y=b+*x"))


def test_lookups_agree_with_the_command_and_need_no_daemon(client, home):
    problem = hone.Problem(SHAPE, tensors={"B": "fp16:column"})
    winner = client.tune("gemm", problem, device=SIM, trials=5)
    command = f"hone best gemm m=256 n=512 k=128 B=fp16:column --device {SIM} --json"
    printed = json.loads(subprocess.check_output(command.split()))
    subprocess.run(["hone", "stop"], check=True)

    answer = hone.Client(home).look_up("gemm", problem, device=SIM)
    assert (answer.match, answer.config, answer.plan) == ("exact", winner.config, None)
    assert answer.details == printed
    assert client.look_up("gemm", SHAPE, device=SIM).match == "default"
    assert not (home / "hone.sock").exists()


def test_threads_share_a_client(client):
    def tune_and_look_up(m):
        shape = SHAPE | {"m": m}
        client.tune("gemm", shape, device=SIM, trials=2)
        answer = client.look_up("gemm", shape, device=SIM)
        return answer.match, answer.shape["m"]

    sizes = range(16, 100, 16)
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(tune_and_look_up, sizes)) == [("exact", m) for m in sizes]


def test_a_wait_times_out_and_a_job_can_be_cancelled(client, home):
    job = client.submit("gemm", SHAPE, **ENDLESS)
    with pytest.raises(TimeoutError, match="job 1 has not ended"):
        job.wait(0.3)
    hone.Client(home).job(job.id).cancel()
    with pytest.raises(hone.JobError, match="job 1 was cancelled"):
        job.wait(0)


@pytest.mark.parametrize(
    ("call", "state"),
    [("hone.tune('gemm', {}, **{})", "cancelled"), ("hone.submit('gemm', {}, **{}).wait()", "running")],
)
def test_ctrl_c_ends_a_wait(client, call, state):
    script = "import hone, signal; signal.signal(signal.SIGINT, signal.default_int_handler); "
    with subprocess.Popen(
        [sys.executable, "-c", script + call.format(SHAPE, ENDLESS)], stderr=subprocess.PIPE
    ) as child:
        try:
            while job_states(client) != ["running"] or not client.job(1).trials():
                assert child.poll() is None, child.stderr.read()
                time.sleep(0.02)
            child.send_signal(signal.SIGINT)
            assert b"KeyboardInterrupt" in child.communicate(timeout=60)[1]
        finally:
            child.kill()
    assert job_states(client) == [state]


def test_errors_have_a_type_and_the_daemons_message(client):
    client.call("devices")
    cases = [
        (hone.NotFoundError, "did you mean 'gemm", lambda: client.submit("gem", SHAPE, device=SIM)),
        (hone.NotFoundError, "99", lambda: client.job(99).wait()),
        (hone.InvalidError, "did you mean 'trials'", lambda: client.submit("gemm", SHAPE, trails=3)),
        (hone.InvalidError, "a problem is a dict", lambda: client.tune("gemm", 256)),
        (hone.UnsupportedError, "fp64", lambda: client.tune("gemm", hone.Problem(SHAPE, {"A": "fp64"}), device=SIM)),
        (hone.InvalidError, "needs a size for k", lambda: client.look_up("gemm", {"m": 1, "n": 1}, device=SIM)),
        (hone.InvalidError, "the size m must be", lambda: client.look_up("gemm", SHAPE | {"m": 2**64 + 8})),
        (hone.InvalidError, "the size m must be", lambda: client.look_up("gemm", SHAPE | {"m": 2.5})),
        (hone.InvalidError, "not the name of a size", lambda: client.look_up("gemm", {"m n k": 1})),
        (hone.InvalidError, "NUL", lambda: client.look_up("gemm\0/quant", SHAPE)),
    ]
    for error, message, call in cases:
        with pytest.raises(error, match=message):
            call()


def test_hone_library_names_the_library_and_its_daemon(home):
    script = ["-c", "import hone; print(hone.Client().call('status')['store'])"]
    built = Path(shutil.which("honed")).with_name("libhone.so")
    assert run_python(*script, PATH=os.defpath, HONE_LIBRARY=str(built)).stdout == f"{home}/hone.db\n"
    complaint = run_python(*script, HONE_LIBRARY=str(home / "absent.so")).stderr
    assert f"cannot load libhone: {home}/absent.so" in complaint


def test_the_example_runs(home):
    example = run_python(ROOT / "examples/python/saxpy.py")
    assert example.returncode == 0, example.stderr
    assert "\nnearest: {'BLOCK': " in example.stdout
