import pytest


@pytest.fixture
def saving_every_round(monkeypatch):
    monkeypatch.setattr("synth.runs.executors.LOCAL_SLICE_SECONDS", 0)
    monkeypatch.setattr("synth.runs.loop.LONGEST_UNSAVED_SECONDS", 0)
    monkeypatch.setattr("os.fsync", lambda descriptor: None)
