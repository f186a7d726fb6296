"""Is a sort right, and what does it cost? The sort itself only ever runs in the sandbox."""

from synth.verification.batch import FileReport, verify_files
from synth.verification.inputs import orderings
from synth.verification.pictures import plot_profile, trace_picture
from synth.verification.profile import Cost, Profile
from synth.verification.refutation import Refutation
from synth.verification.report import Report
from synth.verification.testing import assert_sorts
from synth.verification.verify import measure_cost, profile_sort, verify_sort
from synth.verification.wording import describe

__all__ = [
    "Cost",
    "FileReport",
    "Profile",
    "Refutation",
    "Report",
    "assert_sorts",
    "describe",
    "measure_cost",
    "orderings",
    "plot_profile",
    "profile_sort",
    "trace_picture",
    "verify_files",
    "verify_sort",
]
