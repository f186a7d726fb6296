"""Run untrusted Python at CPython's speed, and always get an answer back.

The modules here are the caller's side. Those of `sandbox.inside` run in the workers.
"""

from sandbox.model import Error, Job, Limits, Result, SandboxError, Status, source_of
from sandbox.pool import Sandbox, check

__all__ = [
    "Error",
    "Job",
    "Limits",
    "Result",
    "Sandbox",
    "SandboxError",
    "Status",
    "check",
    "source_of",
]
