"""The page that shows every published figure beside its claims."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from html import escape
from pathlib import Path
from urllib.parse import quote

# By a claim's `paper`: the heading, and the page of the manual.
PAPERS = {
    "predictive": ("Fang & Stachenfeld", "predictive.md"),
    "towers": ("Mochizuki-Freeman et al.", "towers.md"),
    "own": ("A question that joins them", "agents.md#do-they-help-on-the-towers"),
}
VERDICTS = ("reproduced", "not reproduced", "inconclusive", "untested")
WIDEST = 820
Claim = dict[str, str]


def gallery(by_spec: dict[Path, list[Claim]]) -> Iterator[str]:
    """Paragraphs of Markdown, from each spec's folder and claims."""
    yield "# The published figures"
    yield (
        "Gathered by `dvc repro` from the rows of [claims.csv](claims.csv). Each figure lies beside "
        "its PDF and its table. The papers' pages give the methods and our departures. Some results are "
        "still [those of version 0.2.0](../docs/reproducibility.md#results-from-version-020). "
        "[predictive-pages](predictive-pages) has the first paper's figures 2 to 5 as whole pages, and "
        "[towers-recipes](towers-recipes) the second's agents beside our quicker ones."
    )
    counts = Counter((claim["paper"], claim["verdict"]) for claims in by_spec.values() for claim in claims)
    rows = [
        [f"[{name}](../docs/{page})", *(str(counts[paper, verdict]) for verdict in VERDICTS)]
        for paper, (name, page) in PAPERS.items()
    ]
    yield _table(["Paper", *map(str.capitalize, VERDICTS)], rows)
    for paper, (name, _) in PAPERS.items():
        yield f"## {name}"
        for folder, claims in by_spec.items():
            # A spec without claims is named after its paper.
            if paper == (claims[0]["paper"] if claims else folder.name.partition("-")[0]):
                yield f"### [{folder.name}](../specs/{folder.name}.yaml)"
                yield from _section(folder, claims)


def _section(folder: Path, claims: list[Claim]) -> Iterator[str]:
    """Each claim follows the last figure of its panel, or if it has none, all figures."""
    from neuro_repro.figures.report import page_width  # Pillow would slow every command's start.

    charts = sorted(folder.glob("*.json"), key=lambda path: (not path.stem[0].isdigit(), path.stem.lower()))
    shown = [[i for i, chart in enumerate(charts) if _shows(chart.stem, claim["panel"])] for claim in claims]
    places = [max(indices, default=len(charts) - 1) for indices in shown]
    for index, chart in enumerate(charts):
        width = min(WIDEST, page_width(chart.with_suffix(".png")))
        title = escape(json.loads(chart.read_bytes())["title"])
        yield f'<img src="{quote(folder.name)}/{quote(chart.stem)}.png" width="{width}" alt="{title}">'
        if rows := [_row(claim) for claim, place in zip(claims, places, strict=True) if place == index]:
            yield _table(["Panel", "Claim", "Paper", "Ours (95% interval)", "Seeds", "Verdict"], rows)


def _shows(figure: str, panel: str) -> bool:
    return bool(re.match(rf"{re.escape(panel)}(?!\d)", figure))


def _row(claim: Claim) -> list[str]:
    paper, value, low, high = (
        claim[key] and f"{float(claim[key]):.3g}" for key in ("paper_value", "value", "low", "high")
    )
    ours = f"{value} ({low} to {high})" if low else value
    text = claim["claim"] + (f" Decided by {claim['test']}." if claim.get("test") else "")
    text = escape(text, quote=False).replace("|", r"\|")
    return [claim["panel"], text, paper, ours, claim["seeds"], f"**{claim['verdict']}**"]


def _table(header: list[str], rows: list[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows])
