"""The sandbox starts on installations that lack what others have."""

import os
import shutil
import subprocess
import sys

# With this capability gone from its bounding set, even root's next program obeys permissions.
DROP_ROOTS_OVERRIDE = """if 1:
    import ctypes, os, sys
    PR_CAPBSET_DROP, CAP_DAC_OVERRIDE = 24, 1
    ctypes.CDLL(None).prctl(PR_CAPBSET_DROP, CAP_DAC_OVERRIDE, 0, 0, 0)
    os.execv(sys.executable, [sys.executable, *sys.argv[1:]])"""


def test_it_needs_no_folder_to_write_in_and_no_memfd(root, tmp_path):
    script = """if 1:
        import os
        vars(os).pop("memfd_create", None)
        import sandbox
        print(os.access(".", os.W_OK), sandbox.__file__.startswith(os.getcwd()))
        print(sandbox.Sandbox().run("'a'.encode('gbk')").value)"""
    shutil.copytree(root / "sandbox", tmp_path / "sandbox", ignore=lambda *_: ["__pycache__"])
    folders = [tmp_path, tmp_path / "sandbox", tmp_path / "sandbox" / "inside"]
    for folder in folders:
        folder.chmod(0o555)
    try:
        printed = subprocess.check_output(
            [sys.executable, "-c", DROP_ROOTS_OVERRIDE, "-c", script],
            env=os.environ | {"HOME": str(tmp_path), "TMPDIR": str(tmp_path)},
            text=True,
        )
    finally:
        for folder in folders:
            folder.chmod(0o755)
    assert printed == "False True\nb'a'\n"


def test_the_run_on_other_pythons_fails_when_it_finds_none(root, tmp_path):
    (tmp_path / "dirname").symlink_to(shutil.which("dirname"))
    script = root / "tests" / "sandbox" / "other_pythons.sh"
    bare = {"PATH": str(tmp_path), "HOME": str(tmp_path)}
    done = subprocess.run([script], env=bare, capture_output=True)
    assert (done.returncode, b"no Python was tested" in done.stderr) == (1, True)
