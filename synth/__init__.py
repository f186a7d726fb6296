"""Program synthesis over grammars of Python fragments, with verification in a sandbox."""

import lazy_loader

# The public names are in __init__.pyi. Each loads on first use, so a command imports no more
# than it needs.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
