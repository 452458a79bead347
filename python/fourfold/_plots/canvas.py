"""New axes, and fonts in which users' labels show as they are written."""

from collections.abc import Iterable, Iterator
from typing import Any

from matplotlib import font_manager, rcParams
from matplotlib.axes import Axes
from matplotlib.font_manager import FontProperties, fontManager
from matplotlib.layout_engine import ConstrainedLayoutEngine


def new_axes(width: float, height: float) -> Axes:
    from matplotlib import pyplot

    layout = ConstrainedLayoutEngine(w_pad=0.12, h_pad=0.12, compress=True)
    return pyplot.figure(figsize=(width, height), layout=layout).add_subplot()


def literal_text(texts: Iterable[str]) -> dict[str, Any]:
    """Text properties that read no `$...$` or TeX, with fonts for what the usual one lacks."""
    families = list(rcParams["font.family"])
    characters = {ord(character) for text in texts for character in text}
    lacking = characters - _drawn_by(font_manager.findfont(FontProperties()), characters)
    for family, path in _installed_fonts() if lacking else ():
        if drawn := _drawn_by(path, lacking):
            families.append(family)
            lacking -= drawn
        if not lacking:
            break
    return {"fontfamily": families, "parse_math": False, "usetex": False}


def _drawn_by(path: str, characters: set[int]) -> set[int]:
    try:
        font = font_manager.get_font(path)
    except OSError, RuntimeError:
        return set()
    return {character for character in characters if font.get_char_index(character)}


def _installed_fonts() -> Iterator[tuple[str, str]]:
    yield from _known_fonts()
    # matplotlib keeps its list of fonts on disk, and misses those that were installed since.
    for path in set(font_manager.findSystemFonts()) - {font.fname for font in fontManager.ttflist}:
        try:
            fontManager.addfont(path)
        except OSError, RuntimeError, ValueError:
            continue
    yield from _known_fonts()


def _known_fonts() -> Iterable[tuple[str, str]]:
    """Each family and one of its files. Sans-serif ones, and simplified Chinese, come first."""
    fonts = sorted(
        fontManager.ttflist,
        key=lambda font: ("Sans" not in font.name, not font.name.endswith(" SC"), font.name),
    )
    # "Last Resort" claims every character, and draws a box for it.
    return {font.name: font.fname for font in fonts if "Last Resort" not in font.name}.items()
