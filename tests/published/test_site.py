"""Every page of the built site, in Chromium and Firefox, served from a sub-path and from disk.

A page is loaded once for each visit, and its tests change the width and the theme.
"""

import ast
import doctest
import re
import threading
from contextlib import contextmanager
from functools import cache, partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from itertools import product
from types import SimpleNamespace
from urllib.parse import unquote, urldefrag

import nbformat
import pytest
from playwright.sync_api import expect
from pybtex.database import parse_file
from pybtex.richtext import Text

from tools.editions import edition
from tools.notebooks import ROOT, code_cells, read, tags

pytestmark = pytest.mark.published

PAGES = re.findall(r"(?:file|root): (\S+)", (ROOT / "_toc.yml").read_text("utf-8"))
CHAPTERS = [name for name in PAGES if (ROOT / f"{name}.ipynb").exists()]
LIBRARY = [name for name in PAGES if "library" in name]
ROUTES = list(product(["chromium", "firefox"], ["served", "disk"]))
# Every page meets both browsers and both origins, and the first chapter every pair of them.
VISITS = [
    (route, name)
    for route, name in product(ROUTES, PAGES)
    if route in [("chromium", "disk"), ("firefox", "served")] or name == CHAPTERS[0]
]
PHONE, LAPTOP = WIDTHS = 390, 1280
THEMES = "light", "dark"
PATIENCE = 60_000

expect.set_options(timeout=PATIENCE)

SETTLE = """async () => {
    await window.MathJax?.startup?.promise;
    await document.fonts.ready;
    for (const _ of Array(3)) await new Promise(requestAnimationFrame);
}"""
PROSE = """() => {
    const article = document.querySelector("article.bd-article").cloneNode(true);
    article.querySelectorAll("pre, code, mjx-container, script").forEach(e => e.replaceWith(" "));
    return article.textContent.replace(/\\s+/g, " ");
}"""
# Finds clipping by geometry alone, whatever kind of element does it.
CUT_WITHOUT_A_SIGN = """() => [...document.querySelectorAll(".bd-article, .bd-article *")]
    .filter(e => !e.closest("mjx-math, mjx-assistive-mml, svg, .copybtn"))
    .filter(e => e.clientWidth && e.scrollWidth > e.clientWidth + 2)
    .filter(e => {
        const overflow = getComputedStyle(e).overflowX;
        if (overflow === "visible") return e.matches(".bd-article");
        const sign = getComputedStyle(e, "::before").content.includes("Scroll");
        return !(overflow === "auto" && sign && e.tabIndex === 0);
    })
    .map(e => `${e.tagName}.${e.className}: ${e.textContent.trim().slice(0, 80)}`)"""


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *arguments):
        pass


@pytest.fixture(scope="module")
def open_site(launch, site):
    """A tab that records every outside request, failed request and script error."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(QuietHandler, directory=site.parent))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    roots = {"served": f"http://127.0.0.1:{server.server_port}/{site.name}", "disk": site.as_uri()}

    @contextmanager
    def open_tab(browser, origin):
        page, root, faults = launch(browser).new_page(), f"{roots[origin]}/", []
        page.set_default_timeout(PATIENCE)

        def refuse(route):
            faults.append(f"outside request: {route.request.url}")
            route.abort()

        def check(reply):
            if reply.status >= 400 and not reply.url.endswith("favicon.ico"):
                faults.append(f"missing: {reply.url}")

        page.route(re.compile(r"^https?://(?!127\.0\.0\.1)"), refuse)
        page.on("pageerror", lambda error: faults.append(f"script error: {error}"))
        page.on("response", check)
        yield SimpleNamespace(page=page, root=root, faults=faults)
        page.close()

    yield open_tab
    server.shutdown()


@pytest.fixture(scope="module", params=VISITS, ids=lambda v: "-".join([*v[0], v[1][5:]]))
def loaded(request, open_site):
    route, name = request.param
    with open_site(*route) as tab:
        tab.name = name
        visit(tab, f"{name}.html")
        tab.open_at_first = each(tab.page, "article details[open]", "e.textContent")
        yield tab


@pytest.fixture
def tab(loaded):
    """One of the site's pages, which tests share."""
    yield loaded
    faults, loaded.faults[:] = list(loaded.faults), []
    assert not faults


@pytest.fixture(params=ROUTES, ids="-".join)
def new_tab(request, open_site):
    with open_site(*request.param) as tab:
        yield tab
    assert not tab.faults


def visit(tab, address):
    tab.page.goto(tab.root + address)
    tab.page.evaluate(SETTLE)


def view(page, width, *, theme="light", unfolded=False):
    page.set_viewport_size({"width": width, "height": 800})
    page.evaluate("theme => document.documentElement.dataset.theme = theme", theme)
    each(page, "article details", f"e.open = {str(unfolded).lower()}")
    page.evaluate(SETTLE)


def each(page, selector, expression):
    program = f"selector => [...document.querySelectorAll(selector)].map(e => {expression})"
    return page.evaluate(program, selector)


def cells(tab):
    return code_cells(read(ROOT / f"{tab.name}.ipynb")) if tab.name in CHAPTERS else []


@cache
def anchors(file):
    return set(re.findall(r'\bid="([^"]+)"', file.read_text("utf-8")))


def test_formulas_are_typeset(tab):
    red = 'mjx-merror, mjx-container [style*="color: red"]'
    assert each(tab.page, red, "e.closest('mjx-container').textContent") == []
    raw = r".{0,30}(?:\$|\\[(\[a-zA-Z]|\{(?:ref|eq|cite|prf)).{0,30}"
    assert re.findall(raw, tab.page.evaluate(PROSE)) == []
    # Sphinx prints the label, with no warning, if asked for the number of an unnumbered heading.
    assert each(tab.page, "article code.std-numref", "e.textContent") == []
    # A formula that is typeset inside a closed box must come out at the same size.
    sizes = each(tab.page, "article p:not(figure *) mjx-container", "parseFloat(e.style.fontSize)")
    assert max(sizes, default=0) <= 1.1 * min(sizes, default=0)


def test_links_and_images_are_whole_and_the_page_is_light(tab, site):
    def local(url):
        return site / unquote(urldefrag(url).url.removeprefix(tab.root).split("?")[0])

    assert all(each(tab.page, "article img", "e.naturalWidth > 0 && !/^$|\\.png$/.test(e.alt)"))
    for link in set(each(tab.page, "a[href], [src], link[href]", "e.href ?? e.src")):
        if link.startswith(("http://127.0.0.1", "file:")):
            fragment = unquote(urldefrag(link).fragment)
            assert link.startswith(tab.root) and local(link).is_file(), link
            assert not fragment or fragment in anchors(local(link)), link
    images = set(each(tab.page, "img:not([src^='data:'])", "e.src"))
    assert sum(local(url).stat().st_size for url in [tab.page.url, *images]) < 3e6


def test_a_citation_does_not_repeat_the_names_before_it(tab):
    works = parse_file(ROOT / "book/references.bib").entries.values()
    names = "|".join(
        re.escape(str(Text.from_latex(person.last_names[-1])))
        for work in works
        for person in work.persons["author"]
    )
    # No full stop and no other citation lies between the two.
    repeated = rf"\b({names})\b[^.;()\[\]]{{0,50}}[(\[](?:\w+ )?\1\b[^)\]]*\d{{4}}"
    assert [hit[0] for hit in re.finditer(repeated, tab.page.evaluate(PROSE))] == []


def test_a_chapter_opens_with_its_picture_and_hides_its_checks(tab):
    if tab.name not in CHAPTERS:
        return
    view(tab.page, LAPTOP)
    parts = "article :is(img, pre, .admonition-title:not(summary *), .tag_setup, .tag_parameters)"
    name = "e.matches('p') ? e.textContent : e.className.match(/setup|parameters/)?.[0]"
    seen = each(tab.page, parts, f"e.checkVisibility() && (({name}) ?? e.tagName)")
    assert list(filter(None, seen))[:5] == ["IMG", "Before you start", "setup", "parameters", "PRE"]

    shown = {code.strip() for code in each(tab.page, ".cell_input pre", "e.textContent")}
    hidden = [cell for cell in cells(tab) if tags(cell) & {"claims", "starter", "check"}]
    assert hidden and shown.isdisjoint(cell.source.strip() for cell in hidden)
    assert not re.search(r"check_answer\(|\bclaim\(|return \.\.\.", "\n".join(shown))
    assert "Correct." not in "".join(each(tab.page, ".cell_output", "e.textContent"))


@pytest.mark.parametrize("width", WIDTHS)
def test_what_is_cut_off_scrolls_and_says_so(tab, width):
    view(tab.page, width, unfolded=True)
    assert tab.page.evaluate("document.documentElement.scrollWidth") <= width
    assert tab.page.evaluate(CUT_WITHOUT_A_SIGN) == []
    assert all(each(tab.page, ".wide", "e.scrollWidth > e.clientWidth"))


def test_code_lines_are_whole_on_a_laptop(tab):
    view(tab.page, LAPTOP, unfolded=True)
    longest = "e.textContent.split('\\n').sort((a, b) => b.length - a.length)[0]"
    cut = each(tab.page, "article pre", f"e.scrollWidth > e.clientWidth + 2 && {longest}")
    assert list(filter(None, cut)) == []


def test_a_title_opens_its_own_box_by_mouse_and_by_keyboard(tab):
    page = tab.page
    assert tab.open_at_first == []
    assert all(each(page, ".dropdown.admonition, .solution", "!!e.querySelector('.fold')"))
    view(page, PHONE)
    titles = page.locator(":is(.admonition, section > .entry) > .fold > summary")
    opened = "all => all.flatMap((e, index) => e.parentElement.open ? [index] : [])"
    assert titles.locator("a").count() == 0
    # A click takes long on a page full of formulas, so try the last box of each kind.
    kinds = titles.evaluate_all("all => all.map(e => e.parentElement.parentElement.className)")
    for index in {kind: index for index, kind in enumerate(kinds)}.values():
        titles.nth(index).click()
        assert titles.evaluate_all(opened) == [index]
        page.keyboard.press("Enter")
    assert titles.evaluate_all(opened) == []


def test_a_link_into_a_folded_box_opens_it(tab):
    view(tab.page, LAPTOP)
    targets = each(tab.page, ".dropdown[id], .fold :is(div.math, dt)[id]", "e.id")
    for target in targets[:1] + targets[-1:]:
        # The second time the address does not change.
        for _ in range(2):
            each(tab.page, "article details", "e.open = false")
            link = "Object.assign(document.createElement('a'), {href: '#' + id})"
            tab.page.evaluate(f"id => document.body.appendChild({link}).click()", target)
            inside = tab.page.locator(f"[id='{target}'] :not(details, summary, summary *)").first
            expect(inside).to_be_visible()
            expect(tab.page.locator(f"[id='{target}']")).to_be_in_viewport()


@pytest.mark.parametrize("width", WIDTHS)
def test_a_slider_has_a_track_and_changes_its_figure(tab, width):
    view(tab.page, width, unfolded=True)
    outputs = [output for cell in cells(tab) for output in cell.outputs]
    texts = [output.get("data", {}).get("text/plain", "") for output in outputs]
    sliders = tab.page.locator(".book-slider").all()
    assert len(sliders) == sum(text.startswith("Slider") for text in texts)
    for slider in sliders:
        track, frames, widths = slider.locator("input"), set(), set()
        for key in ("Home", "End"):
            track.press(key)
            frames.add(slider.locator("img:visible").get_attribute("data-value"))
            widths.add(round(track.bounding_box()["width"]))
            assert slider.locator("output").text_content() in frames
        assert len(frames) == 2 and len(widths) == 1 and min(widths) > 250


@pytest.mark.parametrize("theme", THEMES)
def test_boxes_and_figures_suit_the_theme(tab, theme):
    page = tab.page
    view(page, LAPTOP, theme=theme, unfolded=True)
    icons = each(page, ".admonition-title", "getComputedStyle(e, '::after').content")
    assert not any("\uf0f3" in icon for icon in icons), "a box has the bell"
    around = ".cell_output :has(img), .cell_output:has(img)"
    assert set(each(page, around, "getComputedStyle(e).backgroundColor")) <= {"rgba(0, 0, 0, 0)"}
    assert set(each(page, ".cell_output img", "getComputedStyle(e).padding")) <= {"0px"}

    text = "article :is(p, td, summary, output, .cell_output pre)"
    for colour in set(each(page, text, "getComputedStyle(e).color")):
        brightness = sum(map(int, re.findall(r"\d+", colour)[:3])) / 3
        assert (brightness > 128) == (theme == "dark"), colour


@pytest.mark.parametrize("width", WIDTHS)
def test_search_is_in_view_at_the_foot_of_the_page(tab, width):
    view(tab.page, width)
    tab.page.evaluate("scrollTo({top: document.body.scrollHeight, behavior: 'instant'})")
    button = tab.page.locator(".article-header-buttons .search-button")
    expect(button).to_be_in_viewport(ratio=0.9)
    button.click()
    expect(tab.page.locator(".search-button__wrapper input")).to_be_focused()
    tab.page.keyboard.press("Escape")


def test_the_phone_drawer_closes_on_the_chosen_section(tab):
    view(tab.page, PHONE)
    link = tab.page.locator(".bd-sidebar-secondary .toc-h2 > a").last
    if link.count():
        tab.page.locator(".article-header-buttons .secondary-toggle").click()
        link.click()
        expect(link).not_to_be_in_viewport()
        expect(tab.page.locator(f"{link.get_attribute('href')} > h2")).to_be_in_viewport()


def test_the_download_button_saves_the_readers_edition(tab, downloads):
    assert each(tab.page, ".dropdown-download-buttons a", "e.href") == []
    if tab.name not in CHAPTERS:
        return
    view(tab.page, PHONE)
    tab.page.locator(".dropdown-download-buttons > button").click()
    # Firefox reports no download, and Chromium saves it under a name of its own.
    before, names = set(downloads.iterdir()), []
    tab.page.on("download", lambda download: names.append(download.suggested_filename))
    tab.page.locator(".btn-download-notebook-button").click()
    for _ in range(PATIENCE // 100):
        tab.page.wait_for_timeout(100)
        new = [file for file in set(downloads.iterdir()) - before if file.suffix in ("", ".ipynb")]
        if new and new[0].stat().st_size:
            break
    (file,) = new
    source = ROOT / f"{tab.name}.ipynb"
    assert source.name in [file.name, *names]
    saved = read(file)
    file.unlink()
    nbformat.validate(saved)
    assert saved.cells == edition(source, site=tab.root).cells


def test_the_root_leads_to_the_landing_page_and_the_phone_menu_to_a_chapter(new_tab):
    page = new_tab.page
    page.set_viewport_size({"width": PHONE, "height": 800})
    page.goto(f"{new_tab.root}index.html")
    page.wait_for_url(f"**/{PAGES[0]}.html")
    expect(page.locator("article img").first).to_be_visible()
    link = page.locator(".bd-sidebar-primary a[href*='01-preliminaries']")
    expect(link).not_to_be_in_viewport()
    page.locator(".primary-toggle:visible").first.click()
    link.click()
    page.wait_for_url("**/01-preliminaries.html")


def test_the_theme_button_darkens_the_page(new_tab):
    def brightness():
        colour = each(new_tab.page, "body", "getComputedStyle(e).backgroundColor")[0]
        return sum(map(int, re.findall(r"\d+", colour)[:3])) / 3

    visit(new_tab, f"{PAGES[0]}.html")
    assert brightness() > 200
    new_tab.page.locator(".theme-switch-button:visible").click()
    assert brightness() < 60


def found(tab, words):
    """Search, and return the names of the pages found."""
    tab.page.goto(f"{tab.root}search.html?q={words}")
    expect(tab.page.locator(".search-summary")).to_contain_text(re.compile("finished|not match"))
    return each(tab.page, "ul.search a", "e.pathname.match(/book\\/[^/]*(?=\\.html$)/)[0]")


def test_search_finds_each_page_by_the_longest_words_of_its_text(new_tab, site):
    for name in PAGES:
        html = (site / f"{name}.html").read_text("utf-8")
        article = html.partition('<article class="bd-article">')[2].partition("</article>")[0]
        words = set(re.findall(r"(?<= )[A-Za-z]+(?= )", re.sub("<[^>]*>", "|", article)))
        assert name in found(new_tab, "+".join(sorted(sorted(words), key=len)[-3:]))


@pytest.mark.parametrize("words", ["Mercer", "Stieltjes", "BBP", "Marchenko–Pastur", "Nyström"])
def test_search_finds_a_chapter_by_the_fields_words(open_site, words):
    with open_site("chromium", "served") as tab:
        assert set(found(tab, words)) & set(CHAPTERS)


def test_a_search_word_does_not_break_formulas(new_tab):
    visit(new_tab, f"{CHAPTERS[1]}.html?highlight=lambda+eigenvalue")
    expect(new_tab.page.locator("article .highlighted").first).to_be_attached()
    assert "\\(" not in new_tab.page.evaluate(PROSE)


@pytest.mark.parametrize("name", LIBRARY)
def test_the_library_opens_with_a_table_that_leads_to_each_entry(new_tab, name):
    page = new_tab.page
    visit(new_tab, f"{name}.html")
    view(page, LAPTOP)
    expect(page.locator("table.names").first).to_be_in_viewport()
    assert page.evaluate("document.querySelector('article').scrollHeight") < 14_000
    entries = each(page, "section > .entry > .fold > dl > dt", "e.id")
    links = each(page, "table.names td:first-child a", "e.hash.slice(1)")
    assert sorted(links) == sorted(entries)
    assert all(each(page, "table.names td:nth-child(2)", "e.textContent.trim()"))

    page.locator("table.names a").first.click()
    expect(page.locator(f"[id='{links[0]}']")).to_be_in_viewport()
    # An address from outside opens its entry too.
    page.goto("about:blank")
    visit(new_tab, f"{name}.html#{entries[-1]}")
    expect(page.locator(f"[id='{entries[-1]}']")).to_be_in_viewport()


@pytest.mark.parametrize("name", LIBRARY)
def test_the_copy_button_gives_an_examples_code_alone(open_site, name):
    # The button puts its text in a new text area, and asks the browser to copy that.
    copy_all = """() => {
        const copies = [];
        document.execCommand = () => copies.push(document.querySelector("body > textarea").value);
        document.querySelectorAll(".highlight:has(.gp) .copybtn").forEach(e => e.click());
        return copies;
    }"""
    with open_site("chromium", "served") as tab:
        visit(tab, f"{name}.html")
        view(tab.page, LAPTOP, unfolded=True)
        copies = tab.page.evaluate(copy_all)
        examples = each(tab.page, ".highlight:has(.gp) pre", "e.textContent")
    assert examples
    for copy, example in zip(copies, examples, strict=True):
        code = "".join(part.source for part in doctest.DocTestParser().get_examples(example))
        assert ast.dump(ast.parse(copy)) == ast.dump(ast.parse(code))
