import pytest

QUIET_BROWSER = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
]


@pytest.fixture(scope="module")
def browser(program):
    from playwright.sync_api import sync_playwright

    chromium = program("chromium", "chromium-browser", "google-chrome")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=QUIET_BROWSER)
        yield browser
        browser.close()


@pytest.fixture
def page(browser):
    """A tab that fails the test on a script error, a dialog, or a request to anywhere but the farm."""
    from playwright.sync_api import expect

    expect.set_options(timeout=30_000)
    page = browser.new_page(viewport={"width": 1440, "height": 900})
    mishaps, requests = [], []
    page.on("pageerror", mishaps.append)
    page.on("dialog", lambda dialog: (mishaps.append(dialog.message), dialog.dismiss()))
    page.on("request", requests.append)
    yield page
    page.close()
    assert mishaps == []
    assert (
        len({request.url.split("/")[2] for request in requests if not request.url.startswith("data:")}) == 1
    )
