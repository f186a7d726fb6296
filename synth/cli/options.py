"""Options that several commands take, each with its help."""

from typing import Annotated

from cyclopts import Parameter, validators

Repeated = Annotated[tuple[str, ...], Parameter(show_default=False)]
"""An option that may be given many times."""

Json = Annotated[bool, Parameter(help="Print one JSON object.", show_default=False)]
Workers = Annotated[
    int | None,
    Parameter(help="Cores to use; all of them by default.", validator=validators.Number(gte=1)),
]
Ray = Annotated[
    str | None,
    Parameter(help="Spread the work over the Ray cluster at this address, or over a `local` one."),
]
Modules = Annotated[
    Repeated, Parameter(help="A further module that programs may import, such as sympy.")
]
Waive = Annotated[
    Repeated, Parameter(help="Go on without this protection where the system lacks it: seccomp.")
]
