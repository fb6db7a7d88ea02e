"""Drives the pages in headless Chromium."""

import shutil
from contextlib import contextmanager

import pytest

import deap_xai
from deap_xai.rules.model import Best
from deap_xai.tasks.policy import ZOO
from tests.report import samples

_QUIET = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"]
_QUIET += ["--disable-component-update", "--disable-sync"]


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    names = ("chromium", "chromium-browser", "google-chrome")
    if not (program := next(filter(None, map(shutil.which, names)), None)):
        pytest.skip("no Chromium or Chrome is on PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program, args=_QUIET)


@contextmanager
def opened(browser, path, width=1300):
    """The page, which must raise no error, ask for nothing, and fit its window."""
    with browser.new_page(viewport={"width": width, "height": 900}) as page:
        problems, requests = [], []
        page.on("console", lambda message: problems.append(message.text))
        page.on("pageerror", problems.append)
        page.on("request", lambda request: requests.append(request.url))
        page.goto(path.as_uri())
        yield page
        assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert problems == []
    assert [url for url in requests if not url.startswith("data:")] == [path.as_uri()]


def scrubbed(page, policy, stops=6):
    """Scrub along the replay, giving at each stop the real trace and the step on show."""
    last = int(page.get_attribute("#scrub", "max"))
    for index in range(0, last + 1, max(1, last // stops)):
        page.fill("#scrub", str(index))
        seed, step = int(page.inner_text("#seed")), int(page.inner_text("#step"))
        yield policy.task.trace(policy.program, seed), step


@pytest.mark.parametrize("make", [samples.rules_2048, samples.cartpole_rules, samples.drift_rules])
def test_the_highlighted_rule_is_the_one_that_played(browser, tmp_path, make):
    policy = make()
    deap_xai.write_report(policy, tmp_path / "page.html", 3)
    with opened(browser, tmp_path / "page.html") as page:
        for trace, step in scrubbed(page, policy):
            states = page.eval_on_selector_all(".entry", "all => all.map(e => e.dataset.is)")
            entry, played = trace.reasons["entry"][step], policy.task.actions[trace.actions[step]]
            assert states.index("fired") == entry
            is_best = isinstance(policy.program.actions[entry], Best)
            marked = "th[data-is=chosen]" if is_best else "[data-is=fired] .action"
            assert page.inner_text(marked) == page.inner_text(".played") == played
            if policy.task.name == "2048":
                tiles = page.locator(".board div").all_inner_texts()
                assert [int(tile or 0) for tile in tiles] == trace.states[step].ravel().tolist()


def pong():
    return deap_xai.load_policy(ZOO / "pong-delatorre2025.policy").with_options(max_frames=260)


@pytest.mark.parametrize("make", [pong, samples.cartpole_graph, samples.pixel_graph])
def test_the_highlighted_output_is_the_action_played(browser, tmp_path, make):
    policy = make()
    deap_xai.write_report(policy, tmp_path / "page.html", 1, workers=1)
    with opened(browser, tmp_path / "page.html", width=380) as page:
        assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
        assert page.locator(".vertex.node").count() == policy.size
        for trace, step in scrubbed(page, policy):
            lit = page.locator(".vertex.action[data-is=chosen] b").all_inner_texts()
            assert lit == [policy.task.actions[trace.actions[step]]]
        if page.locator(".maps").count():
            page.fill("#scrub", "3")
            assert not page.locator(".map").first.is_visible()
            page.click(".to-map")
            assert page.locator(".map").first.is_visible() and page.inner_text("#step") == "0"


def test_keys_and_buttons_move_through_the_chosen_steps(browser, tmp_path):
    chosen = {"replay_seeds": [7], "replay_steps": range(10, 30)}
    deap_xai.write_report(samples.drift_rules(), tmp_path / "page.html", 1, **chosen)
    with opened(browser, tmp_path / "page.html") as page:
        page.click("[data-go='0']")
        assert (page.inner_text("#seed"), page.inner_text("#step")) == ("7", "10")
        for key in ("ArrowLeft", "ArrowRight", "ArrowRight", "ArrowRight", "ArrowLeft"):
            page.keyboard.press(key)
        assert page.inner_text("#step") == "12"
        page.clock.install()
        page.click("#play")
        assert page.inner_text("#play") == "Pause"
        page.clock.run_for(10_000)
        assert (page.inner_text("#step"), page.inner_text("#play")) == ("29", "Play")
        page.click("#play")
        page.click("#play")
        paused = page.inner_text("#step")
        page.clock.run_for(10_000)
        assert page.inner_text("#step") == paused != "29"


def test_names_and_comments_stay_text(browser, tmp_path):
    file = tmp_path / "<b>&amp;.policy"
    file.write_text(f"# {samples.HOSTILE}\n{samples.drift_rules()}")
    deap_xai.write_report(file, tmp_path / "page.html", 1)
    with opened(browser, tmp_path / "page.html") as page:
        assert page.inner_text("h1") == page.title() == "<b>&amp;"
        assert page.inner_text(".source pre") == file.read_text().strip()
        assert page.locator("b:text('bold')").count() == 0


def test_a_runs_page_has_its_metrics_and_each_size_one_click_away(browser, tmp_path):
    from deap import tools

    stats = tools.Statistics(lambda individual: individual.size)
    stats.register(f"$x^$ {samples.HOSTILE}", max)
    small = {"initial": 30, "offspring": 10, "held_out_episodes": 9, "workers": 1}
    result = deap_xai.evolve(
        "2048", preset="paper", generations=3, out=tmp_path / "run", stats=stats, **small
    )
    with opened(browser, tmp_path / "run" / "report.html", width=380) as page:
        tiles = page.locator(".tile .value").all_inner_texts()
        means = [each.means()["highest_tile"] for each in (result.held_out, result.training)]
        assert list(map(float, tiles[:2])) == pytest.approx(means, rel=1e-3)
        assert "a training figure, from six games" in page.inner_text(".scores")
        assert f"$x^$ {samples.HOSTILE}" in page.locator("#run svg text").all_text_contents()
        for program, _ in result.sizes:
            if not page.is_visible(f"#size-{program.size} pre"):
                page.click(f"#size-{program.size} summary")
            assert page.inner_text(f"#size-{program.size} pre") == str(program)


def test_a_comparison_opens_where_the_policies_part(browser, tmp_path):
    first, second = samples.cartpole_rules(0.2, max_steps=60), samples.cartpole_graph()
    deap_xai.write_comparison(first, second, tmp_path / "page.html", 2)
    one, two = (each.task.trace(each.program, 1).actions for each in (first, second))
    step = next(index for index, (a, b) in enumerate(zip(one, two, strict=False)) if a != b)
    with opened(browser, tmp_path / "page.html") as page:
        assert page.inner_text("#step") == str(step)
        played = page.locator("#replay .played").all_inner_texts()
        assert played == [first.task.actions[each[step]] for each in (one, two)]
        assert "lean = add(pole_angle, pole_velocity)" in page.locator(".second").all_inner_texts()
