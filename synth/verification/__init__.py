"""Whether a function is right. The function itself only ever runs in the sandbox."""

import lazy_loader

# The public names are in __init__.pyi. The grader and `functions/` need none of them.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
