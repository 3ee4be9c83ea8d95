"""The report: one HTML file that holds its pictures."""

import json
from base64 import b64encode
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from PIL import Image

from neuro_repro.files import replacing


def page_width(png: Path) -> int:
    """In a web page's pixels."""
    with Image.open(png) as image:
        return image.width * 2 // 3


def write_report(contents: Path, figures: Path, target: Path) -> None:
    def embedded(name: str) -> dict[str, object]:
        path = figures / f"{name}.png"
        return {"name": name, "width": page_width(path), "png": b64encode(path.read_bytes()).decode()}

    report = json.loads(contents.read_bytes())
    for section in report["sections"]:
        section["figures"] = [embedded(name) for name in section["figures"]]
    templates = Environment(loader=PackageLoader(__package__, ""), autoescape=True, undefined=StrictUndefined)
    with replacing(target) as draft:
        draft.write_text(templates.get_template("report.html.jinja").render(report), encoding="utf-8")
