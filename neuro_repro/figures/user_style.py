"""A user's matplotlib style file, laid over our look."""

import logging
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import matplotlib
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, findfont

from neuro_repro.errors import InputError
from neuro_repro.figures.style import RC
from neuro_repro.files import read_small

MAX_BYTES = 200_000
FORMATS = ("png", "pdf", "svg")
WIDTHS = 1, 40  # inches
FONT_SIZES = ("axes.titlesize", "figure.titlesize", "figure.labelsize", "legend.fontsize")


class _Refuse(logging.Handler):
    """matplotlib only logs a line that it cannot use."""

    def emit(self, record: logging.LogRecord) -> None:
        raise ValueError(record.getMessage().strip().splitlines()[0])


def read_style(path: Path) -> dict[str, Any]:
    """Its settings, with our text sizes following its `font.size`."""
    content = read_small(path, MAX_BYTES, "a matplotlib style file")
    logger, handler = logging.getLogger("matplotlib"), _Refuse(logging.WARNING)
    logger.addHandler(handler)
    try:
        with TemporaryDirectory() as folder, chdir(folder):  # matplotlib reads only files, in plain UTF-8.
            Path(path.name).write_bytes(content.decode("utf-8-sig").encode())
            style: dict[Any, Any] = dict(
                matplotlib.rc_params_from_file(path.name, True, use_default_template=False)
            )
        if "font.sans-serif" in style:  # Our own family names one font, and would hide it.
            style.setdefault("font.family", ["sans-serif"])
        with matplotlib.rc_context(RC | style):
            findfont(FontProperties(), fallback_to_default=False)
            trial = Figure((1, 1))
            trial.text(0, 0, "text")
            trial.draw_without_rendering()
    except (ValueError, RuntimeError) as error:
        raise InputError(f"{path}: {str(error).rstrip('.')}. Mend the style file.") from None
    finally:
        logger.removeHandler(handler)
    if style.get("savefig.format", "png") not in FORMATS:
        raise InputError(f"{path}: `savefig.format` must be one of {', '.join(FORMATS)}.")
    if "figure.figsize" in style and not WIDTHS[0] <= style["figure.figsize"][0] <= WIDTHS[1]:
        raise InputError(
            f"{path}: `figure.figsize` is in inches; give a width from {WIDTHS[0]} to {WIDTHS[1]}."
        )
    factor = style.get("font.size", RC["font.size"]) / RC["font.size"]
    return {key: RC[key] * factor for key in FONT_SIZES} | style
