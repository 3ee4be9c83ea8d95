"""Sets the first paper's published panels together, one page for each of its figures."""

from pathlib import Path

from matplotlib.font_manager import FontProperties, findfont
from PIL import Image, ImageDraw, ImageFont

from neuro_repro.figures.style import INK, RC
from neuro_repro.files import replacing

# Rows of the paper's letters, each with its spec and figure. Its sketches 2D, 5A and 5B have no counterpart.
PAGES = {
    2: [{"A": "2b/task", "B": "2b/2B", "C": "2c/2C"}, {"E": "2ef/2E", "F": "2ef/2F", "G": "2g/2G"}],
    3: [
        {"A": "3be/task", "B": "3be/3B"},
        {"C": "3c/3C", "D": "3d/3D", "E": "3be/3E"},
        {"F": "3g/task", "G": "3g/3G", "H": "3h/3H"},
    ],
    4: [
        {"A": "2c/task", "B": "2c/4B", "C": "2c/4C"},
        {"D": "4efg/task", "E": "4efg/4E", "F": "4efg/4F"},
        {"G": "4efg/4G", "H": "4i/task", "I": "4i/4I"},
    ],
    5: [{"C": "5cd/5C", "D": "5cd/5D"}, {"E": "5fg/task", "F": "5fg/5F", "G": "5fg/5G"}],
}
MARGIN = 80  # pixels left of each panel, which hold its letter


def draw_pages(published: Path, target: Path) -> None:
    font = ImageFont.truetype(findfont(FontProperties(RC["font.family"], weight="bold")), 0.7 * MARGIN)
    for number, rows in PAGES.items():
        placed, width, top = [], 0, MARGIN // 2
        for row in rows:
            panels, left = [Image.open(published / f"predictive-{name}.png") for name in row.values()], 0
            for letter, panel in zip(row, panels, strict=True):
                placed.append((letter, panel, left + MARGIN, top))
                left += MARGIN + panel.width
            width, top = max(width, left), top + max(panel.height for panel in panels) + MARGIN // 2
        page = Image.new("RGB", (width, top), "white")
        for letter, panel, x, y in placed:
            with panel:
                page.paste(panel, (x, y))
            ImageDraw.Draw(page).text((x, y), letter, INK, font, anchor="ra")
        with replacing(target / f"figure-{number}.png") as draft:
            page.save(draft, "png", dpi=(RC["savefig.dpi"],) * 2)
