"""The HTML report in headless Chromium. These need `chromium` and `chromedriver` on the PATH."""

import re
import shutil
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import fourfold as ff
import numpy as np
import pytest
from fourfold._reports import Gate
from selenium import webdriver
from state_kinds import render

SCRIPT = "<script>window.ran = true</script>"
IMAGE = '"><img src="leak.png" onerror="window.ran = true">'
KEYS = ["</td></table><h1>out</h1>", "<style>*{display:none}</style>", "<!-- &amp;", "大熊猫"]


def installed(*names):
    path = next(filter(None, map(shutil.which, names)), None)
    assert path, f"{names[0]} is missing. On Debian: apt-get install chromium chromium-driver"
    return path


@pytest.fixture(scope="module")
def browser():
    options = webdriver.ChromeOptions()
    options.binary_location = installed("chromium", "chromium-browser")
    options.add_argument("--headless")
    # Containers give Chromium neither what its sandbox needs nor much shared memory.
    options.add_argument("--no-sandbox")
    options.add_argument("--disable-dev-shm-usage")
    options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(installed("chromedriver"))) as driver:
        yield driver


@pytest.fixture
def visit(browser):
    """Serves a page on loopback and opens it. Returns the paths that the browser asks for."""
    pages, requests = [], []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            self.wfile.write(pages[-1].encode())

        def log_message(self, *_):
            pass

    def open_page(html, width=1200, media="screen", scheme="light"):
        pages.append(html)
        # A window cannot be made as narrow as a phone.
        screen = {"width": width, "height": 900, "deviceScaleFactor": 1, "mobile": False}
        browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        browser.execute_cdp_cmd(
            "Emulation.setEmulatedMedia", {"media": media, "features": features}
        )
        browser.get(f"http://127.0.0.1:{server.server_port}/")
        return requests

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield open_page
        server.shutdown()


@pytest.fixture(scope="module")
def page():
    random = np.random.default_rng(0)
    scores = random.random(400)
    truth = np.where(random.random(400) < scores, SCRIPT, IMAGE)
    curve = ff.Curve(truth, scores, pos_label=SCRIPT, by={IMAGE: KEYS * 100})
    gates = [Gate("f1>=0.99", None, 0.75, "failed"), Gate(SCRIPT, (KEYS[0],), 1.0, "passed")]
    return render(
        curve.at(0.5), curve, "html", gates=gates, title=f"</title>{SCRIPT}", source=IMAGE
    )


def found(browser, selector):
    return browser.find_elements("css selector", selector)


def texts(browser, selector):
    return [element.text for element in found(browser, selector)]


@pytest.mark.parametrize("has_policy", [True, False], ids=["as written", "escaping alone"])
def test_markup_in_labels_is_shown_and_not_run(browser, visit, page, has_policy):
    if not has_policy:
        page, removed = re.subn(r'<meta http-equiv="Content-Security-Policy"[^>]*>', "", page)
        assert removed == 1
    requests = visit(page)
    assert texts(browser, "#classes tbody th") == [IMAGE, SCRIPT]
    assert texts(browser, "#groups tbody th") == sorted(KEYS)
    assert texts(browser, "#groups thead th")[0] == IMAGE
    found(browser, "#gates summary")[0].click()
    assert texts(browser, "#gates .passed th") == ["passed", SCRIPT, f"{IMAGE}={KEYS[0]}"]
    assert texts(browser, "h1") == [browser.title] == [f"</title>{SCRIPT}"]
    assert texts(browser, "header p")[0] == f"Source: {IMAGE}"
    assert not found(browser, "script, img, body style")
    assert browser.execute_script("return window.ran") is None
    assert requests == ["/"]
    assert browser.get_log("browser") == []


def test_the_page_shows_figures_matrix_and_curves(browser, visit, page):
    visit(page)
    assert re.fullmatch(r"Accuracy\n0\.\d{4}\n0\.\d{4} to 0\.\d{4}", texts(browser, "dl > div")[0])
    cells = found(browser, "#matrix td")
    assert sum(int(cell.text) for cell in cells) == 400
    assert len({cell.value_of_css_property("background-color") for cell in cells}) > 1
    lines = found(browser, "svg .curve, svg .link")
    assert len(lines) == 3
    assert all(line.size["width"] > 100 and line.size["height"] > 50 for line in lines)


@pytest.mark.parametrize("width", [320, 1200])
def test_wide_tables_scroll_within_the_page(browser, visit, width):
    labels = [f"{'long' * 30}{number}" for number in range(20)]
    state = ff.Confusion(labels, [labels[1], *labels[1:]], by={"key": labels})
    gates = state.check(each=["accuracy>0"])
    visit(state.report("html", title=labels[0], source=labels[0], gates=gates), width)
    assert browser.execute_script("return document.documentElement.scrollWidth <= innerWidth")


@pytest.fixture(scope="module")
def pets():
    """Mistakes of 1, 5 and 10 rows beside a diagonal of thousands. Group y has the largest."""
    sizes = [3000, 3000, 2000, 1, 5, 10]
    truth, predicted, keys = (np.repeat(list(own), sizes) for own in ("abcabc", "abcbca", "xxyxxy"))
    state = ff.Confusion(truth, predicted, by={"k": keys})
    gates = state.check("accuracy>=0.9", each=["accuracy>=0.998"])
    return state.report("html", names={"a": "cat", "b": "dog", "c": "eel"}, gates=gates)


def test_failed_gates_lead_and_passed_ones_open_on_a_click(browser, visit, pets):
    visit(pets, 360)
    [failed], passed = found(browser, ".failed"), found(browser, ".passed")
    assert "k=y" in failed.text and failed.rect["y"] < found(browser, "dl")[0].rect["y"]
    assert [row.is_displayed() for row in passed] == [False, False]
    found(browser, "summary")[0].click()
    assert [row.is_displayed() for row in passed] == [True, True]


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_weak_spots_and_large_mistakes_stand_out(browser, visit, pets, scheme):
    visit(pets, scheme=scheme)
    assert texts(browser, "#weakest h2") == ["eel", "k=y"]
    assert texts(browser, ".weakest th") == ["eel", "y"]
    shades = (cell.value_of_css_property("background-color") for cell in found(browser, ".wrong"))
    small, middling, large = (float(shade.rstrip(")").split(",")[-1]) for shade in shades)
    assert small + 0.2 < middling < large - 0.2


def test_paper_is_white_and_cuts_no_table(browser, visit):
    random = np.random.default_rng(0)
    truth, scores = random.integers(0, 20, 50_000), random.normal(size=(50_000, 20))
    scores[np.arange(len(truth)), truth] += 3
    state = ff.ClassScores(truth, scores, logits=True, by={"k": truth % 2, "j": truth % 3})
    names = [f"{'long' * 6}{number}" for number in range(20)]
    visit(state.report("html", names=names), 700, media="print", scheme="dark")  # A4, less margins.
    body = found(browser, "body")[0]
    assert body.value_of_css_property("background-color") == "rgba(255, 255, 255, 1)"
    assert max(own.rect["x"] + own.rect["width"] for own in found(browser, "table")) <= 700
