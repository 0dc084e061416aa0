"""Labelled sentences and tables, as text and as HTML. Whatever they hold is shown as text."""

from __future__ import annotations

import html
from collections.abc import Sequence
from dataclasses import dataclass, field

LONGEST_CELL = 60
LEFT = 'style="text-align:left;vertical-align:top"'


@dataclass
class Table:
    title: str
    heading: Sequence[str]
    rows: Sequence[Sequence[str]]

    def cells(self) -> list[list[str]]:
        """The last column is a sentence, which would lose its sense if it were cut."""
        return [
            [*(shortened(printable(cell)) for cell in names), printable(sentence)]
            for *names, sentence in (self.heading, *self.rows)
        ]


@dataclass
class Report:
    facts: dict[str, str] = field(default_factory=dict)
    tables: list[Table] = field(default_factory=list)

    def text(self) -> str:
        blocks = [aligned([[label, printable(fact)] for label, fact in self.facts.items()])]
        blocks += [f"{table.title}\n{aligned(table.cells(), '  ')}" for table in self.tables]
        return "\n\n".join(blocks)

    def html(self) -> str:
        facts = "".join(
            f"<tr>{element('th', label)}{element('td', printable(fact))}</tr>"
            for label, fact in self.facts.items()
        )
        parts = [f"<table>{facts}</table>"]
        for table in self.tables:
            rows = "".join(
                f"<tr>{''.join(element('td' if number else 'th', cell) for cell in row)}</tr>"
                for number, row in enumerate(table.cells())
            )
            parts.append(f"{element('h4', table.title)}<table>{rows}</table>")
        # Or Jupyter would typeset what stands between two $ in a name.
        return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'

    def bundle(self) -> dict[str, str]:
        return {"text/plain": self.text(), "text/html": self.html()}


def printable(text: str) -> str:
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def shortened(text: str) -> str:
    return text if len(text) <= LONGEST_CELL else text[: LONGEST_CELL - 1] + "…"


def element(tag: str, text: str) -> str:
    return f"<{tag} {LEFT}>{html.escape(text)}</{tag}>"


def aligned(rows: Sequence[Sequence[str]], indent: str = "") -> str:
    widths = [max(map(len, column)) for column in zip(*rows)]
    lines = ("  ".join(cell.ljust(width) for cell, width in zip(row, widths)) for row in rows)
    return "\n".join(indent + line.rstrip() for line in lines)
