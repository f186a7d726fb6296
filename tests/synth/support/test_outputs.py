import os
from pathlib import Path

import pytest

from synth import InputError, write_output
from synth.support.outputs import require_writable


def test_an_output_never_takes_the_place_of_a_pipe():
    os.mkfifo(pipe := Path("pipe"))
    with pytest.raises(InputError, match="not a regular file"):
        write_output(pipe, b"data")
    assert pipe.is_fifo()


@pytest.mark.parametrize("name", ["/dev/null", "/dev/stdout", "."])
def test_a_device_or_a_folder_is_refused_before_any_work(name):
    with pytest.raises(InputError, match="not a regular file"):
        require_writable(Path(name), inputs=[])
