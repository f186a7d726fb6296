"""The operating system's wall, and the caller's distrust, with the policy switched off."""

import errno
import os
import signal
import socket
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sandbox import Limits, Sandbox, SandboxError, link, protocol, seccomp

# A module of the user's is not under the policy, so this one runs source as plain Python.
UNCHECKED = """
import ctypes, gc, os, resource, signal, socket, sys
def run(expression):
    try:
        return eval(expression)
    except OSError as error:
        return "errno", error.errno
def descriptors():
    return [n for n in range(256) if run(f"os.write({n}, b'')") == 0]
def send(data):
    os.write(descriptors()[0], data)
"""


@pytest.fixture(scope="module")
def module_path(tmp_path_factory):
    folder = tmp_path_factory.mktemp("modules")
    (folder / "unchecked.py").write_text(UNCHECKED)
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(folder)
        patch.setenv("CALLERS_VARIABLE", "private")
        yield


@pytest.fixture(scope="module")
def open_box(module_path):
    with open(os.devnull) as held:  # noqa: PTH123
        os.set_inheritable(held.fileno(), True)
        with Sandbox(workers=1, modules=["unchecked"]) as box:
            yield box


def plain(box, expression, **fields):
    return box.run(f"import unchecked; unchecked.run({expression!r})", **fields)


DENIED = "errno", errno.EPERM


def test_no_files(open_box, tmp_path):
    (notes := tmp_path / "notes.txt").write_text("private")
    for call in ("open({!r})", "open({!r}, 'w')", "os.remove({!r})", "os.stat({!r})"):
        assert plain(open_box, call.format(str(notes))).value == DENIED
    assert plain(open_box, f"os.mkdir({str(tmp_path / 'new')!r})").value == DENIED
    assert ([*tmp_path.iterdir()], notes.read_text()) == ([notes], "private")


def test_no_sockets(open_box):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        attempt = f"socket.socket().connect({listener.getsockname()})"
        assert plain(open_box, attempt).value == DENIED
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()


def test_no_new_processes(open_box):
    assert plain(open_box, "os.fork() or os._exit(0)").value == DENIED
    assert plain(open_box, "os.execv(sys.executable, ['python', '-c', ''])").value == DENIED


def test_no_signals_to_others(open_box):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as bystander:
        assert plain(open_box, f"os.kill({bystander.pid}, signal.SIGTERM)").value == DENIED
    assert bystander.returncode == 0


def test_limits_cannot_be_lifted(open_box):
    assert plain(open_box, "signal.signal(signal.SIGPROF, signal.SIG_IGN)").value == DENIED
    lifted = plain(open_box, "resource.setrlimit(resource.RLIMIT_AS, (-1, -1))")
    assert lifted.error.type == "ValueError"


def test_nothing_of_the_callers_comes_along(open_box):
    assert plain(open_box, "dict(os.environ)").value == {}
    assert plain(open_box, "ctypes.CDLL(None).getenv(b'CALLERS_VARIABLE')").value == 0
    assert len(plain(open_box, "descriptors()").value) == 1
    assert plain(open_box, "'pytest' in sys.modules").value is False


def test_a_fresh_process_keeps_nothing_of_an_earlier_one(open_box):
    assert plain(open_box, "setattr(sys, 'left_behind', 1)").ok
    for _ in range(3):
        assert plain(open_box, "hasattr(sys, 'left_behind')").value is False


def test_a_crash_is_a_status(open_box):
    result = plain(open_box, "ctypes.string_at(0)")
    assert (result.status, "Segmentation" in result.error.message) == ("crashed", True)
    assert plain(open_box, "os._exit(3)").error.message.endswith("exit status 3")
    assert plain(open_box, f"os._exit({protocol.MISSED_A_MODULE + 1})").status == "crashed"


@pytest.mark.parametrize(
    "expression",
    [
        "os.read(descriptors()[0], 1)",
        "sys.modules['sandbox.inside.clock'].stop(), sum(range(10**12))",
    ],
)
def test_the_wall_clock_ends_what_cpu_timers_cannot(open_box, monkeypatch, processes, expression):
    monkeypatch.setattr(link, "wall_limit_s", lambda timeout_s: 0.1)
    result = plain(open_box, expression, limits=Limits(timeout_s=0.05))
    assert "wall clock" in result.error.message
    monkeypatch.undo()
    assert open_box.run("1").value == 1


def result_frame(index, payload):
    return protocol.frame(protocol.RESULT, protocol.RESULT_HEADER.pack(index, 0) + payload)


@pytest.mark.parametrize(
    "data",
    [
        protocol.HEADER.pack(protocol.RESULT, 2**60),
        protocol.HEADER.pack(protocol.STDOUT, 2000),
        protocol.frame(protocol.FAULT, b"no driver was sent"),
        result_frame(99, b"1"),
        result_frame(1, b"[1, 2, 3]"),
        result_frame(0, b"[" * 5000),
    ],
    ids=range(6),
)
def test_a_malformed_reply_is_a_crash(open_box, data):
    result = plain(open_box, f"send({data!r})", limits=Limits(output_kb=1))
    assert (result.status, "malformed" in result.error.message) == ("crashed", True)


@settings(max_examples=40)
@given(
    st.lists(
        st.binary()
        | st.builds(protocol.frame, st.sampled_from([b"o", b"e", b"p", b"r", b"x"]), st.binary())
        | st.builds(result_frame, st.integers(0, 7), st.sampled_from([b"1", b'["a","b",1]', b""]))
    )
)
def test_no_reply_disturbs_the_caller_or_the_next_job(open_box, pieces):
    result = plain(open_box, f"send({b''.join(pieces)!r}), os._exit(0)")
    assert result.status in protocol.STATUSES
    assert open_box.run("2").value == 2


def test_resource_limits_hold_without_the_filter(module_path, monkeypatch, tmp_path):
    monkeypatch.setattr(seccomp, "compiled_filter", seccomp.compiled_filter.__wrapped__)
    monkeypatch.setitem(sys.modules, "pyseccomp", None)
    with pytest.raises(SandboxError, match=r"install libseccomp.*waive 'seccomp'"):
        Sandbox()
    with Sandbox(workers=1, modules=["unchecked"], waive=["seccomp"]) as box:
        assert "seccomp" not in box.protections
        assert plain(box, f"open({str(tmp_path / 'x')!r}, 'w')").value == ("errno", errno.EMFILE)
        assert plain(box, "bytes(2**30)").status == "memory"
        assert box.run("import numpy").status == "rejected"  # The policy alone cannot confine it.


def test_a_kernel_that_refuses_the_filter_is_noticed(monkeypatch):
    monkeypatch.setattr(seccomp, "compiled_filter", lambda: b"\xff" * 8)
    with pytest.raises(SandboxError, match="kernel refused"):
        Sandbox()
    with Sandbox(waive=["seccomp"]) as box:
        assert (box.run("1").value, "seccomp" in box.protections) == (1, False)


def test_a_later_template_never_goes_on_without_the_filter(monkeypatch, processes):
    with Sandbox(workers=1) as box:
        monkeypatch.setattr(seccomp, "compiled_filter", lambda: b"\xff" * 8)
        os.kill(*processes.templates(box), signal.SIGKILL)
        with pytest.raises(SandboxError, match="cannot start"):
            box.run("1")


def test_a_waiver_does_not_lower_a_wall_that_can_stand(box):
    with Sandbox(waive=["seccomp"]) as waived:
        assert "seccomp" in waived.protections == box.protections


@pytest.mark.parametrize(
    ("how", "use"),
    [
        (signal.SIGINT, "box.run(spin)"),
        (signal.SIGINT, "list(box.map([spin] * 9))"),
        (signal.SIGKILL, "box.run(spin)"),  # No code of the caller's runs, whichever call it is in.
    ],
)
@pytest.mark.parametrize("stopped", [False, True])
def test_workers_end_with_their_caller(root, processes, how, use, stopped):
    script = f"""if 1:
        import signal, sandbox
        signal.signal(signal.SIGINT, signal.default_int_handler)
        box, spin = sandbox.Sandbox(sandbox.Limits(timeout_s=99), workers=1), "while True: pass"
        {use}"""
    with subprocess.Popen([sys.executable, "-c", script], cwd=root, stderr=-3) as caller:
        try:
            templates = processes.until(
                lambda: [p for p in processes.below(caller.pid) if len(processes.below(p)) > 1]
            )
            processes.busy(*templates)
            started = templates + processes.below(*templates)
            if stopped:
                processes.stop(started)
        finally:
            caller.send_signal(how)
    processes.until(lambda: not processes.running(started))
