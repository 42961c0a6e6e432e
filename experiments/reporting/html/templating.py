"""Rendering the Jinja templates, with their styles, scripts and images inlined."""

import base64
import re
from functools import cache
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup, escape

TEMPLATES = Path(__file__).parent / "templates"
NUMBER = re.compile(r"((?<![\w.])-?\d{1,12}(?:\.\d{1,12})?(?:e[-+]?\d+)?%?(?!\w))")


def render(template: str, **values: Any) -> str:
    """Fill in a file of templates/. Every value is HTML-escaped, unless the template says otherwise."""
    return _environment().get_template(template).render(**values)


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(TEMPLATES),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    environment.filters["inline"] = _data_url
    environment.filters["png_width"] = lambda png: int.from_bytes(png[16:20])  # in the file's header
    environment.filters["unbroken"] = _with_unbroken_numbers
    environment.filters["thousands"] = "{:,}".format
    environment.globals["styles"] = lambda *names: _sources("styles/{}.css", names)
    environment.globals["scripts"] = lambda *names: _sources("scripts/{}.js", names)
    return environment


def _data_url(content: bytes, kind: str = "image/png") -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"


def _with_unbroken_numbers(text: str) -> Markup:
    """Escape the text, and mark its numbers so that no line ends inside one."""
    parts = NUMBER.split(text)  # the numbers are at odd indices
    marked = Markup('<span class="number">{}</span>')
    return Markup("").join(marked.format(part) if index % 2 else escape(part) for index, part in enumerate(parts))


def _sources(pattern: str, names: tuple[str, ...]) -> Markup:
    return Markup("\n".join((TEMPLATES / pattern.format(name)).read_text("utf-8") for name in names))
