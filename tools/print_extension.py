"""The Sphinx extension that makes the PDF read like a book."""

from typing import Any

from docutils import nodes
from sphinx.addnodes import toctree
from sphinx.application import Sphinx
from sphinx.util.texescape import escape


def _latex(text: str) -> nodes.raw:
    return nodes.raw("", text, format="latex")


def _length(part: nodes.Node) -> float:
    """Guess the printed length in letters. A formula is far shorter than its source."""
    return len(part.astext()) - 0.7 * sum(len(math.astext()) for math in part.findall(nodes.math))


def _fit_to_page(table: nodes.table) -> None:
    """Share the page's width among the columns. LaTeX would let a long table run off it."""
    columns = zip(*(row.children for row in table.findall(nodes.row)), strict=True)
    for spec, cells in zip(table.findall(nodes.colspec), columns, strict=True):
        words = [
            len(word) * (1.2 if isinstance(text.parent, nodes.literal) else 1)
            for cell in cells
            for text in cell.findall(nodes.Text)
            if not isinstance(text.parent, nodes.math)
            for word in text.split()
        ]
        longest = max(_length(cell) for cell in cells)
        spec["colwidth"] = round(3 + max([*words, 2.5 * longest**0.5]))
    table["classes"].append("colwidths-given")


def fit_for_print(app: Sphinx, doctree: nodes.document, docname: str) -> None:
    if app.builder.format != "latex":
        return
    # Code that the site folds away only draws a figure.
    for cell in list(doctree.findall(nodes.container)):
        if "tag_hide-input" in cell["classes"]:
            cell.pop(0)
    # A proof's box would have an empty title bar.
    for box in list(doctree.findall(nodes.admonition)):
        if "proof" in box["classes"]:
            last = box[-1] if isinstance(box[-1], nodes.paragraph) else box
            last.append(_latex(r"\nobreak\hfill$\square$\par"))
            box.parent.replace(box, box.children)
    for table in doctree.findall(nodes.table):
        if "colwidths-given" not in table["classes"]:
            _fit_to_page(table)
    # sphinx-exercise links to an exercise of another chapter by a label that it never writes.
    for link in list(doctree.findall(nodes.reference)):
        label = link.get("refuri", "").partition("#")[2]
        if label.startswith("ex-"):
            text = escape(link.astext())
            link.parent.replace(link, _latex(rf"\hyperref[exercise:{label}]{{{text}}}"))
    parts = [
        node for node in doctree.findall(nodes.compound) if "toctree-wrapper" in node["classes"]
    ]
    for part, contents in zip(parts, app.env.tocs[docname].findall(toctree), strict=True):
        kind, _, title = contents["caption"].rpartition(": ")
        part.insert(0, _latex(rf"\part{{{title}}}" if kind else rf"\appendix\part*{{{title}}}"))


def setup(app: Sphinx) -> dict[str, Any]:
    app.connect("doctree-resolved", fit_for_print)
    return {"parallel_read_safe": True, "parallel_write_safe": True}
