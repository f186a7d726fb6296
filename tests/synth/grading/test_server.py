"""Each server here is a real `synth serve`, on a free port of loopback."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from base64 import b64encode
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from http.client import HTTPConnection
from pathlib import Path

import pytest

pytest.importorskip("uvicorn")

PROBLEM = {"task_id": 7, "test_list": ["assert double(2) == 4", "assert double(3) == 6"]}
RIGHT, WRONG = "def double(x): return x + x", "def double(x): return x * x"
SLOW = "import time\nwhile time.process_time() < 0.35: pass\n"


class Server:
    def __init__(self, process):
        self.process = process
        self.port = int(process.stderr.readline().rpartition(":")[2])

    def connect(self):
        return closing(HTTPConnection("127.0.0.1", self.port, timeout=60))

    def ask(self, path, body=None, **headers):
        data = json.dumps(body) if isinstance(body, dict) else body
        with self.connect() as connection:
            connection.request("GET" if body is None else "POST", path, data, headers)
            reply = connection.getresponse()
            return reply.status, json.load(reply)

    def run(self, code, **fields):
        return self.ask("/run_code", {"code": code, "language": "python", **fields})

    def has_stopped_listening(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) != 0

    def wait_until_it_holds(self, count):
        until(lambda: self.ask("/health")[1]["requests"] == count)


def until(condition):
    deadline = time.monotonic() + 60
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return value


def children(parent):
    """The CPU ticks of each, by process id."""
    found = {}
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            fields = stat.read_text().rpartition(")")[2].split()
            if int(fields[1]) == parent:
                found[int(stat.parent.name)] = int(fields[11]) + int(fields[12])
    return found


@contextmanager
def serving(*options, **environment):
    line = [sys.executable, "-c", "from synth.cli import main; main()", "serve", "--port", "0"]
    line += ["--workers", "1", *map(str, options)]
    with subprocess.Popen(
        line, stderr=subprocess.PIPE, text=True, env=os.environ | environment
    ) as process:
        try:
            yield Server(process)
        finally:
            process.terminate()
        assert (process.stderr.read(), process.wait()) == ("", 0)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    problems = tmp_path_factory.mktemp("server") / "problems.jsonl"
    problems.write_text(json.dumps(PROBLEM))
    with serving("--problems", problems, "--queue", 10, "--body-mb", 0.1) as running:
        yield running


@pytest.mark.parametrize("named", [{"problem": PROBLEM}, {"task_id": 7}, {"task_id": "Mbpp/7"}])
def test_grade(server, named):
    right = {"passed": True, "score": 1, "cause": None, "detail": None}
    wrong = {"passed": False, "score": 0.5, "cause": "wrong answer", "detail": "expected 6, got 9"}
    assert server.ask("/grade", {"solution": RIGHT, **named}) == (200, right)
    assert server.ask("/grade", {"completion": WRONG, **named}) == (200, wrong)
    chat = {"completion": f"Here:\n```python\n{RIGHT}\n```", **named}
    reply = server.ask("/grade", chat)[1]
    assert (reply["cause"], '"extract": true' in reply["detail"]) == ("syntax error", True)
    said = [{"role": "assistant", "content": RIGHT}]
    assert server.ask("/grade", {"completion": said, **named}) == (200, right)
    assert server.ask("/grade", {**chat, "extract": True}) == (200, right)


@pytest.mark.parametrize(
    ("body", "status", "words"),
    [
        (b"{", 400, "not JSON"),
        (b"\xff\xfe\xfd", 400, "not JSON"),
        (b"[" * 50_000, 400, "not JSON"),
        (b"[]", 400, "one request for each"),
        (b"7", 400, "Expected `object`"),
        ({"completion": [{"content": 5}], "task_id": 7}, 400, "content"),
        ({"task_id": 7}, 400, '"completion" or "solution"'),
        ({"completion": 5, "task_id": 7}, 400, "completion"),
        ({"completion": RIGHT}, 400, '"problem" or "task_id"'),
        ({"completion": RIGHT, "task_id": 8}, 400, "unknown"),
        ({"completion": RIGHT, "task_id": [7]}, 400, "task_id"),
        ({"completion": RIGHT, "problem": "problems.jsonl"}, 400, "problem"),
        ({"completion": RIGHT, "problem": {}}, 400, "needs its tests"),
        ({"completion": RIGHT, "problem": {**PROBLEM, "code": WRONG}}, 422, "faulty"),
        ({"completion": "#" * 3_000_000, "task_id": 7}, 413, "--body-mb"),
        ([b" " * 60_000] * 2, 413, "--body-mb"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_a_bad_request_gets_no_score(server, body, status, words):
    given, reply = server.ask("/grade", body)
    assert given == status
    assert words in reply["error"]
    assert not reply.keys() & {"passed", "score"}


@pytest.mark.parametrize(
    ("code", "return_code", "stdout", "stderr"),
    [
        ("if __name__ == '__main__': print(int(input()) * 2)", 0, "42\n", ""),
        ("import sys\nprint('é', file=sys.stderr)\nsys.exit()", 0, "", "é\n"),
        ("a = []\na.append(a)\na", 0, "", ""),
        ("print(1)\nexit(3)", 3, "1\n", ""),
        ("raise SystemExit('no')", 1, "", "no\n"),
        ("print(1)\n1 / 0", 1, "1\n", "line 2\nZeroDivisionError: division by zero\n"),
        ("def f(:", 1, "", "SyntaxError"),
        ("'\ud800'", 1, "", "Error"),
        ("import socket\nsocket.gethostname()", 1, "", "PolicyError"),
        ("a = bytearray(100 << 20)", 1, "", "MemoryError"),
    ],
)
def test_run_code(server, code, return_code, stdout, stderr):
    status, reply = server.run(code, stdin="21\n", memory_limit_MB=50, files={}, compile_timeout=1)
    assert (status, reply["status"]) == (200, "Failed" if return_code else "Success")
    run = reply["run_result"]
    assert (run["status"], run["return_code"], run["stdout"]) == ("Finished", return_code, stdout)
    assert stderr in run["stderr"] if stderr else not run["stderr"]


def test_run_code_has_the_time_limit_of_its_request(server):
    _, reply = server.run("while True: pass", run_timeout=0.05, memory_limit_MB=-1, stdin=None)
    run = reply["run_result"]
    assert (reply["status"], run["status"]) == ("Failed", "TimeLimitExceeded")
    assert run["return_code"] is None
    assert run["cpu_time"] < 1


@pytest.mark.parametrize("fields", [{"language": "cpp"}, {"files": {"a": ""}}, {"run_timeout": 0}])
def test_run_code_refuses_what_it_cannot_do(server, fields):
    status, reply = server.run("print(1)", **fields)
    assert (status, reply["status"]) == (400, "SandboxError")
    assert next(iter(fields)) in reply["message"]


@contextmanager
def unfinished_requests(server, count, body):
    head = b"POST /grade HTTP/1.1\r\nHost: localhost\r\nContent-Length: 100001\r\n\r\n"
    connections = [socket.create_connection(("127.0.0.1", server.port)) for _ in range(count)]
    for connection in connections:
        connection.sendall(head + body)
    server.wait_until_it_holds(count)
    yield
    for connection in connections:
        connection.close()
    server.wait_until_it_holds(0)


@pytest.mark.parametrize(("count", "size"), [(10, 0), (8, 100_000)])
def test_overload_gets_the_refusal_that_each_client_retries(server, count, size):
    large = "#" * 90_000
    with unfinished_requests(server, count, b" " * size):
        assert until(lambda: server.ask("/grade", {"solution": large, "task_id": 7})[0] == 503)
        assert server.run(large)[0] == 504
    assert server.run(large)[0] == 200


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:8080"}, 200),
        ({"Host": "[::1]:8080"}, 200),
        ({"Host": "rebound.example"}, 403),
        ({"Host": "127.0.0.1.example"}, 403),
        ({"Host": "["}, 403),
        ({"Origin": "http://page.example"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
def test_web_pages_are_refused(server, headers, status):
    assert server.ask("/grade", {"solution": RIGHT, "task_id": 7}, **headers)[0] == status


def test_a_token_is_sent_as_a_bearer_or_as_a_password():
    body = {"solution": RIGHT, "problem": PROBLEM}
    with serving(SYNTH_TOKEN="secret") as server:
        for right in "Bearer secret", f"Basic {b64encode(b'any:secret').decode()}":
            assert server.ask("/grade", body, Authorization=right, Host="node7")[0] == 200
        for wrong in "", "Bearer", "Bearer secre", "Bearer é", "Basic é", "secret":
            assert server.ask("/grade", body, Authorization=wrong)[0] == 401
        assert server.run("print(1)")[0] == 401
        assert server.ask("/health")[0] == 200


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--host", "0.0.0.0"], "SYNTH_TOKEN"),
        (["--token", ""], "not empty"),
        (["--port", "70000"], "--port"),
        (["--queue", "0"], "--queue"),
        (["--port", "0", "--timeout", "0"], "timeout"),
        (["--port", "0", "--problems", "absent.jsonl"], "absent.jsonl"),
    ],
)
def test_bad_options(synth_cli, monkeypatch, options, words):
    monkeypatch.delenv("SYNTH_TOKEN", raising=False)
    status, _, complaint = synth_cli("serve", *options)
    assert status == 2
    assert words in complaint


def test_a_port_in_use(server, synth_cli):
    status, _, complaint = synth_cli("serve", "--port", server.port)
    assert (status, "in use; give another as --port" in complaint) == (2, True)


@pytest.mark.parametrize(("path", "status"), [("/", 404), ("/grade", 405)])
def test_a_wrong_route_is_told_the_right_ones(server, path, status):
    code, reply = server.ask(path)
    assert (code, "POST /grade" in reply["error"]) == (status, True)


@pytest.mark.parametrize(("path", "victim"), [("/grade", "fork"), ("/run_code", "template")])
def test_a_killed_worker_changes_no_verdict(server, path, victim):
    program = SLOW + RIGHT
    body = {"solution": program, "task_id": 7, "code": program, "language": "python"}
    (template,) = children(server.process.pid)
    before = children(template)

    def busy():
        return [pid for pid, ticks in children(template).items() if ticks > before.get(pid, 0) + 4]

    with ThreadPoolExecutor() as threads:
        asked = threads.submit(server.ask, path, body)
        (fork,) = until(busy)
        os.kill(fork if victim == "fork" else template, signal.SIGKILL)
        _, reply = asked.result()
    assert reply["passed"] if path == "/grade" else reply["status"] == "Success"


def test_sigterm_finishes_the_requests_that_run_and_those_that_wait():
    with serving() as server, ThreadPoolExecutor(4) as threads:
        (template,) = children(server.process.pid)
        stopped = [template, *children(template)]
        for process in stopped:  # Nothing can finish until the server has had its signal.
            os.kill(process, signal.SIGSTOP)
        try:
            asked = [threads.submit(server.run, f"print({number})") for number in range(4)]
            server.wait_until_it_holds(4)
            server.process.terminate()
            until(server.has_stopped_listening)
        finally:
            for process in stopped:
                os.kill(process, signal.SIGCONT)
        printed = [each.result()[1]["run_result"]["stdout"] for each in asked]
        assert printed == ["0\n", "1\n", "2\n", "3\n"]
        assert server.process.wait(60) == 0
