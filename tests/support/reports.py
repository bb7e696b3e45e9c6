from contextlib import contextmanager

import pytest

QUIET = ["background-networking", "component-update", "sync", "quic"]

# Pages unpack their cases in the background. With this delay, a test that doesn't wait fails every time.
SLOW_UNPACKING = """{
  const text = Response.prototype.text;
  Response.prototype.text = function () {
    return new Promise((go) => setTimeout(go, 300)).then(() => text.call(this));
  };
}"""


@pytest.fixture
def opened(program):
    """Opens a file in Chromium, and fails if the page fetches, complains or raises."""
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        flags = ["--no-first-run", *(f"--disable-{name}" for name in QUIET)]
        browser = playwright.chromium.launch(
            executable_path=program("chromium", "chromium-browser"), args=flags
        )

        @contextmanager
        def open_page(file, **options):
            page, events = browser.new_page(**options), []
            for kind in ("request", "console", "dialog", "pageerror"):
                page.on(kind, lambda event: events.append(getattr(event, "url", event)))
            page.add_init_script(SLOW_UNPACKING)
            page.goto(file.as_uri())
            yield page
            assert {event for event in events if not str(event).startswith("data:")} == {file.as_uri()}

        yield open_page
        browser.close()
