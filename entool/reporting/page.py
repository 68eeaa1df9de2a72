"""HTML that needs no other file and runs no script. Every text passes through `escape`."""

from __future__ import annotations

import base64
import io
from collections.abc import Callable, Iterable
from html import escape
from typing import Any

from entool.runtime.report import Report

STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #1a1a1a; background: white; max-width: 62rem; margin: 2rem auto;
  padding: 0 1rem; overflow-wrap: anywhere; }
h2 { border-bottom: 1px solid #ccc; margin-top: 2.2rem; }
table { border-collapse: collapse; margin: 0.6rem 0 1rem; font-variant-numeric: tabular-nums; }
th, td { padding: 0.15rem 0.8rem; text-align: right; border-bottom: 1px solid #e4e4e4; }
th { border-bottom-color: #777; }
th:first-child, td:first-child { text-align: left; }
div p { margin: 0.2rem 0; color: #555; font-size: 0.9em; }
div { margin-bottom: 1.2rem; }
figure { display: inline-block; vertical-align: top; width: 30rem; max-width: 100%; margin: 0.4rem 0.4rem 1rem 0;
  break-inside: avoid; }
img { width: 100%; }
figcaption { color: #555; font-size: 0.9em; }
"""
POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
DOTS_PER_INCH = 150


class Page:
    def __init__(self, title: str) -> None:
        self.title, self.parts = title, [f"<h1>{escape(title)}</h1>"]
        self.prose: list[str] = []  # the paragraphs and the captions

    def heading(self, text: str) -> None:
        self.parts.append(f"<h2>{escape(text)}</h2>")

    def paragraph(self, text: str) -> None:
        self.prose.append(text)
        self.parts.append(f"<p>{escape(text)}</p>")

    def bullets(self, texts: Iterable[str]) -> None:
        self.parts.append(f"<ul>{''.join(f'<li>{escape(text)}</li>' for text in texts)}</ul>")

    def table(self, report: Report) -> None:
        self.parts.append(report.html())

    def figure(self, draw: Callable[..., Any], caption: str) -> None:
        """`draw` takes ax=. The figure never meets pyplot, so it opens no window and needs no closing."""
        from matplotlib.figure import Figure

        figure, picture = Figure(figsize=(5.6, 4.4), layout="constrained"), io.BytesIO()
        draw(ax=figure.subplots())
        figure.savefig(picture, format="png", dpi=DOTS_PER_INCH, metadata={"Software": None})
        source = f"data:image/png;base64,{base64.b64encode(picture.getvalue()).decode()}"
        text = escape(caption)
        self.prose.append(caption)
        self.parts.append(f'<figure><img src="{source}" alt="{text}"><figcaption>{text}</figcaption></figure>')

    def html(self) -> str:
        head = (
            f'<meta charset="utf-8"><meta http-equiv="Content-Security-Policy" content="{POLICY}">'
            '<meta name="viewport" content="width=device-width, initial-scale=1">'
            f"<title>{escape(self.title)}</title><style>{STYLE}</style>"
        )
        return "\n".join(
            ['<!DOCTYPE html><html lang="en">', f"<head>{head}</head><body>", *self.parts, "</body></html>\n"]
        )
