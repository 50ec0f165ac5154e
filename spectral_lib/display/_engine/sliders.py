"""One slider for three media: live in Jupyter, prerendered on the site, still in print."""

import base64
import io
import numbers
import sys
from collections.abc import Callable, Iterable
from functools import cache
from html import escape
from pathlib import Path
from string import Template
from typing import Any

import ipywidgets
import matplotlib.pyplot as plt
from IPython.display import display

from spectral_lib.display.medium import medium

_FRAME_DPI = 110
_WIDGET_VIEW = "application/vnd.jupyter.widget-view+json"
_SAVED = (
    "<details><summary><small>No slider above, or one that does nothing? Run the cells again, "
    "or click here for a still figure.</small></summary>{}</details>"
)


def slider(
    draw: Callable[[Any], object], values: Iterable[Any], *, label: str, alt: str, start: Any = None
) -> None:
    """Show the figure that ``draw`` makes, under a slider that runs through ``values``.

    Parameters
    ----------
    draw : callable
        Takes one value and draws one new pyplot figure. It must not call ``plt.show()``.
        It sees the notebook's variables as they were when the slider was made.
    values : iterable
        The slider's positions: numbers or short strings.
    label : str
        The slider's name, as plain text.
    alt : str
        What the figure shows, for readers who cannot see it.
    start : optional
        The value to show first, and the only one in print. The default is the first value.

    Returns
    -------
    None
        The slider is displayed.

    Examples
    --------
    >>> import matplotlib.pyplot as plt
    >>> import numpy as np
    >>> from spectral_lib.display import slider
    >>> def draw(width):
    ...     x = np.linspace(-3, 3)
    ...     plt.subplots()[1].plot(x, np.exp(-(x**2) / (2 * width**2)))
    >>> slider(draw, [0.5, 1, 2], label="width", alt="A bump.")  # doctest: +ELLIPSIS
    {'text/plain': 'Slider: width, from 0.5 to 2', ...}
    """
    values = list(values)
    if not values:
        raise ValueError("values is empty")
    texts = [_text(value) for value in values]
    if start is not None and _text(start) not in texts:
        raise ValueError(f"start must be one of the values, not {start!r}")
    first = 0 if start is None else texts.index(_text(start))

    @cache
    def frame(index: int, hidden: bool = False) -> str:
        options = {"lossless": True, "method": 1, "quality": 25}
        picture = _render(draw, values[index], format="webp", dpi=_FRAME_DPI, pil_kwargs=options)
        return (
            f'<img src="data:image/webp;base64,{picture}" data-value="{escape(texts[index])}" '
            f'alt="{escape(f"{alt} ({label}: {texts[index]})")}" style="max-width: 100%"'
            f"{' hidden' if hidden else ''}>"
        )

    bundle: dict[str, Any] = {"text/plain": f"Slider: {label}, from {texts[0]} to {texts[-1]}"}
    match medium():
        case "site":
            template = Template(Path(__file__).with_name("slider.html").read_text("utf-8"))
            bundle["text/html"] = template.substitute(
                label=escape(label),
                last=len(values) - 1,
                start=first,
                start_text=escape(texts[first]),
                frames="\n".join(frame(index, index != first) for index in range(len(values))),
            )
        case "print":
            title = f"{label}: {texts[first]}".replace("$", r"\$")

            def draw_still(value: Any) -> None:
                draw(value)
                plt.figtext(0.5, 0, f"(slider at {title})", ha="center", va="top", size="small")

            still = _render(draw_still, values[first], format="png", bbox_inches="tight")
            bundle["image/png"] = still
        case _:
            # Written out, since ipywidgets 7 (on Colab) and 8 share no method that makes it.
            view = {"model_id": _live_slider(frame, texts, label, first).model_id}
            bundle[_WIDGET_VIEW] = view | {"version_major": 2, "version_minor": 0}
    display(bundle, raw=True)
    if medium() == "reader":
        # A widget ends with its kernel, and this stays in the saved notebook.
        display({"text/html": _SAVED.format(frame(first))}, raw=True)


def _live_slider(
    frame: Callable[[int], str], texts: list[str], label: str, first: int
) -> ipywidgets.VBox:
    control = ipywidgets.SelectionSlider(
        options=[(text, index) for index, text in enumerate(texts)],
        value=first,
        description=label,
        style={"description_width": "initial"},
        layout={"width": "min(100%, 40em)"},
    )
    picture = ipywidgets.HTML(frame(first))
    # Later cells reuse names, so each redraw sees the notebook's variables as they are now.
    variables = vars(sys.modules["__main__"])
    remembered = dict(variables)

    def redraw(change: Any) -> None:
        latest = dict(variables)
        variables.update(remembered)
        try:
            picture.value = frame(change.new)
        except Exception as error:
            # Jupyter sends a callback's error to a log that readers do not see.
            picture.value = f"<pre>{escape(f'{type(error).__name__}: {error}')}</pre>"
            raise
        finally:
            variables.update(latest)

    control.observe(redraw, names="value")
    return ipywidgets.VBox([control, picture])


def _render(draw: Callable[[Any], object], value: Any, **options: Any) -> str:
    before = set(plt.get_fignums())
    try:
        draw(value)
        drawn = set(plt.get_fignums()) - before
        if len(drawn) != 1:
            raise ValueError("draw must make one new figure, and must not call plt.show()")
        picture = io.BytesIO()
        plt.figure(drawn.pop()).savefig(picture, **options)
    finally:
        for number in set(plt.get_fignums()) - before:
            plt.close(number)
    return base64.b64encode(picture.getvalue()).decode()


def _text(value: Any) -> str:
    is_fraction = isinstance(value, numbers.Real) and not isinstance(value, numbers.Integral)
    return f"{round(float(value), 12) + 0.0:.4g}" if is_fraction else str(value)
