"""HTML that stands alone, from the templates of a package."""

import json
from base64 import b64encode

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

_IMAGE_TYPES = {b"\x89PNG": "png", b"GIF8": "gif"}


def render(package: str, template: str, **values: object) -> str:
    pages = Environment(
        loader=PackageLoader(package),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.filters |= {
        "image": _data_uri,
        "python": _coloured,
        "json": lambda value: json.dumps(value, ensure_ascii=False),
    }
    return pages.get_template(template).render(values)


def _coloured(source: str) -> Markup:
    """Pygments escapes the source as it colours it."""
    return Markup(highlight(source, PythonLexer(), HtmlFormatter(nowrap=True, noclasses=True)))


def _data_uri(image: bytes) -> str:
    """For an `img` element, in which even an SVG can run no script and fetch nothing."""
    return f"data:image/{_IMAGE_TYPES.get(image[:4], 'svg+xml')};base64,{b64encode(image).decode()}"
