"""The report: one HTML file that holds its pictures."""

import json
from base64 import b64encode
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from PIL import Image

from neuro_repro.files import replacing


def write_report(contents: Path, figures: Path, target: Path) -> None:
    def embedded(name: str) -> dict[str, object]:
        path = figures / f"{name}.png"
        with Image.open(path) as image:
            return {"name": name, "width": image.width * 2 // 3, "png": b64encode(path.read_bytes()).decode()}

    report = json.loads(contents.read_bytes())
    for section in report["sections"]:
        section["figures"] = [embedded(name) for name in section["figures"]]
    templates = Environment(loader=PackageLoader(__package__, ""), autoescape=True, undefined=StrictUndefined)
    with replacing(target) as draft:
        draft.write_text(templates.get_template("report.html.jinja").render(report), encoding="utf-8")
