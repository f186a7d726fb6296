"""Robby the Robot, from Melanie Mitchell's "Complexity: A Guided Tour", as a synth target."""

import lazy_loader

# The public names are in __init__.pyi. Each loads on first use, so a command imports no more
# than it needs.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
