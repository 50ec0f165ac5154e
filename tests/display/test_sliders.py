import base64
import re
import sys

import matplotlib.pyplot as plt
import pytest

from spectral_lib.display import slider
from spectral_lib.display._engine import sliders
from spectral_lib.display.medium import MEDIUM_VARIABLE


def draw(height):
    plt.subplots(figsize=(1, 1))[1].imshow([[1 / height]], vmin=0, vmax=1)


@pytest.fixture
def shown(monkeypatch):
    bundles = []
    monkeypatch.setattr(sliders, "display", lambda bundle, raw: bundles.append(bundle))
    return bundles


@pytest.fixture
def live(monkeypatch, shown):
    """Make a slider as in Jupyter, and return its control and its picture."""

    def make(values, function=draw):
        boxes, build = [], sliders._live_slider
        monkeypatch.setattr(sliders, "_live_slider", lambda *a: boxes.append(build(*a)) or boxes[0])
        slider(function, values, label="height", alt="A square.")
        assert shown[0]["application/vnd.jupyter.widget-view+json"]["model_id"] == boxes[0].model_id
        return boxes[0].children

    return make


def pictures(html):
    return re.findall(r'base64,([^"]+)', html)


def test_the_live_slider_redraws_and_leaves_no_figure_open(live):
    before = plt.get_fignums()
    control, picture = live([1, 2])
    first = pictures(picture.value)
    control.value = 1
    assert pictures(picture.value) != first
    assert plt.get_fignums() == before


def test_the_live_slider_shows_an_error_in_place_of_a_stale_figure(live):
    control, picture = live([1, 0])
    with pytest.raises(ZeroDivisionError):
        control.value = 1
    assert "ZeroDivisionError" in picture.value


def test_a_live_slider_survives_later_cells_that_reuse_its_names(live, monkeypatch):
    notebook = sys.modules["__main__"]
    monkeypatch.setattr(notebook, "heights", [1, 2], raising=False)
    control, picture = live([0, 1], lambda index: draw(notebook.heights[index]))
    notebook.heights = []
    control.value = 1
    assert pictures(picture.value) and notebook.heights == []


def test_the_site_gets_every_frame_and_text_stays_text(monkeypatch, shown):
    monkeypatch.setenv(MEDIUM_VARIABLE, "site")
    slider(draw, [1, 2, 4], label="<script>$x$", alt='"><b>', start=2)
    html = shown[0]["text/html"]
    assert len(set(pictures(html))) == 3 and html.count(" hidden>") == 2
    assert "<script>" not in html and "<b>" not in html


def test_print_gets_one_picture(monkeypatch, shown):
    monkeypatch.setenv(MEDIUM_VARIABLE, "print")
    slider(draw, [1, 2], label="h", alt="A square.")
    assert base64.b64decode(shown[0]["image/png"]).startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("function", "values", "start", "message"),
    [(draw, [], None, "empty"), (draw, [1], 2, "start"), (str, [1], None, "one new figure")],
)
def test_bad_input_names_the_cause(function, values, start, message):
    with pytest.raises(ValueError, match=message):
        slider(function, values, label="h", alt="A square.", start=start)
