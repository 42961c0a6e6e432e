"""Font fallback, for letters that the figures' own font lacks, such as Japanese ones."""

from functools import cache

from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.text import Text

FAMILY = "DejaVu Sans"  # it comes with matplotlib, so figures look the same everywhere


def add_fallback_fonts(figure: Figure) -> str:
    """Let the figure's text fall back on installed fonts, and return the letters that none of them has."""
    texts = figure.findobj(Text)
    missing = {letter for text in texts for letter in text.get_text() if letter.isprintable() and not letter.isascii()}
    if not missing:
        return ""
    families = []
    for family, path in _installed():
        if found := {letter for letter in missing if font_manager.get_font(path).get_char_index(ord(letter))}:
            families.append(family)
            missing -= found
        if not missing:
            break
    if set(families) - {FAMILY}:
        for text in texts:
            text.set_fontfamily(list(dict.fromkeys([FAMILY, *families])))
    return "".join(sorted(missing))


@cache
def _installed() -> list[tuple[str, str]]:
    """Each font family and its file: ours first, then sans-serif ones. The font Last Resort has only boxes."""
    paths = {
        font.name: font.fname
        for font in font_manager.fontManager.ttflist
        if font.style == "normal" and font.weight in range(300, 501) and "lastresort" not in font.fname.lower()
    }
    order = sorted(paths, key=lambda name: (name != FAMILY, "Sans" not in name, "Mono" in name, name))
    return [(name, paths[name]) for name in order]
