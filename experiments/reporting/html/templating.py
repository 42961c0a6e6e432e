"""Rendering the Jinja templates, with their styles, scripts and images inlined."""

import base64
from functools import cache
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

TEMPLATES = Path(__file__).parent / "templates"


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
    environment.filters["thousands"] = "{:,}".format
    environment.globals["styles"] = lambda *names: _sources("styles/{}.css", names)
    environment.globals["scripts"] = lambda *names: _sources("scripts/{}.js", names)
    return environment


def _data_url(content: bytes, kind: str = "image/png") -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"


def _sources(pattern: str, names: tuple[str, ...]) -> Markup:
    return Markup("\n".join((TEMPLATES / pattern.format(name)).read_text("utf-8") for name in names))
