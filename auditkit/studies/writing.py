"""A study's findings as a Markdown page with images. Names come from users, so none of them is read as markup."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

from auditkit.records.files import replace_file, writing
from auditkit.report.tables import Row, export, markdown_text

# A paragraph, an image or a table.
Part = str | Figure | list[Row]

_COLOURS = [*matplotlib.color_sequences["tab10"], *matplotlib.color_sequences["tab20b"][::4]]
# Decorates a function that both draws images and writes their page.
in_plot_style = matplotlib.rc_context(
    {
        # A dollar sign in someone's word is no formula.
        "text.parse_math": False,
        "font.size": 9,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.prop_cycle": cycler(color=_COLOURS),
        "legend.frameon": False,
    }
)


def new_image(name: str, width: float, height: float) -> Figure:
    """Gives an empty figure of so many inches, which its page saves as NAME.png. It touches none of pyplot's state."""
    return Figure((width, height), layout="constrained", label=name)


def write_page(path: Path, title: str, sections: Mapping[str, Sequence[Part]]) -> str:
    """Writes the sections under their headings, saves their images beside the page, and gives the page's text."""
    blocks = [f"# {markdown_text(title)}\n"]
    with writing(path.parent):
        path.parent.mkdir(parents=True, exist_ok=True)
        for heading, parts in sections.items():
            blocks += [f"## {markdown_text(heading)}\n", *(_block(part, path.parent) for part in parts)]
    text = "\n".join(blocks)
    replace_file(path, text)
    return text


def _block(part: Part, folder: Path) -> str:
    if isinstance(part, Figure):
        name = part.get_label()
        part.savefig(folder / f"{name}.png", dpi=110, metadata={"Software": None})
        return f"![{name}]({name}.png)\n"
    return f"{markdown_text(part)}\n" if isinstance(part, str) else export(part, "markdown")
