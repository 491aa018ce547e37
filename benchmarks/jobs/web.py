"""The web page, from the click to the painted report, against the same report from Python."""

import atexit
import shutil
import subprocess
import sys
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory

import kaiki
from benchmarks.data import Birthwt, Data, Synthetic
from benchmarks.harness import Answer, Clock, Job, NotInstalledError, estimates

# Timed in the browser, so that the driver's own round trips do not count.
PAINTED = "await new Promise(done => requestAnimationFrame(() => setTimeout(done)));"
CLICK_TO_PAINT = f"""async () => {{
  const start = performance.now();
  document.getElementById("fit").click();
  while (document.querySelector("[data-step=report]").hidden) {{
    await new Promise(done => addEventListener("changed", done, {{ once: true }}));
    if (document.querySelector(".refusal")) throw Error("The page shows a refusal.");
  }}
  {PAINTED}
  return (performance.now() - start) / 1000;
}}"""
OPEN_TO_PAINT = f"""async html => {{
  const start = performance.now();
  document.open(), document.write(html), document.close();
  {PAINTED}
  return (performance.now() - start) / 1000;
}}"""


def kaiki_page(data: Data, clock: Clock) -> Answer:
    page = _page_with_choices(data.csv, data.outcome, tuple(data.terms))
    page.click("#step-model")
    clock.seconds = page.evaluate(CLICK_TO_PAINT)
    with page.expect_download() as download:
        page.get_by_role("button", name="Saved model").click()
    return _answer(kaiki.load(download.value.path()))


def kaiki_python(data: Data, clock: Clock, shown: bool = False) -> Answer:
    """With its libraries loaded. Starting the browser and navigating do not count."""
    with TemporaryDirectory() as folder:
        with clock:
            model = kaiki.fit(data.formula, data.csv, lang="en")
            model.report(path := Path(folder, "report.html"))
        if shown:
            clock.seconds += _blank_page().evaluate(OPEN_TO_PAINT, path.read_text("utf-8"))
    return _answer(model)


def _answer(model) -> Answer:
    return estimates(*model.coefficients().select("name", "estimate", "std_error"))


@cache
def _browser():
    from playwright.sync_api import sync_playwright

    if not (chromium := shutil.which("chromium")):
        raise NotInstalledError("install Chromium (on Debian: apt install chromium)")
    playwright = sync_playwright().start()
    atexit.register(playwright.stop)
    return playwright.chromium.launch(executable_path=chromium)


@cache
def _blank_page():
    return _browser().new_page()


@cache
def _address() -> str:
    """The server and the page stay for all the runs, as they do for a user."""
    command = [Path(sys.executable).with_name("kaiki"), "serve", "--no-open", "--lang", "en"]
    server = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
    atexit.register(server.terminate)
    _, address = server.stdout.readline(), server.stdout.readline()
    return address.strip()


@cache
def _page_with_choices(csv: Path, outcome: str, terms: tuple[str, ...]):
    page = _browser().new_page()
    page.goto(_address())
    page.set_input_files("#data-file", csv)
    page.click("#step-model")
    page.select_option("#outcome", outcome)
    for term in terms:
        page.get_by_role("checkbox", name=term, exact=True).check()
    return page


PAGE = {"kaiki serve": kaiki_page}
SIZES = {
    "birthwt": Birthwt(),
    "logistic, 20k x 9": Synthetic("logistic", 20_000, 8, factor_sizes=(4,)),
    "logistic, 2M x 9": Synthetic("logistic", 2_000_000, 8, factor_sizes=(4,)),
}

JOBS = [
    *(
        Job(
            f"web page, click to report, {name}, against Python's report once painted",
            data,
            PAGE,
            {"Python, then Chromium": partial(kaiki_python, shown=True)},
            target=1 / 1.2,
        )
        for name, data in SIZES.items()
    ),
    Job(
        "web page, click to report, birthwt, against Python's writing of the file",
        Birthwt(),
        PAGE,
        {"Python": kaiki_python},
        target=None,
    ),
]
