"""What a person does in the portal."""

from playwright.sync_api import expect


def sign_in(page, url, token, width=1280):
    page.set_viewport_size({"width": width, "height": 800})
    if page.url == "about:blank":
        page.goto(url)
    if page.evaluate("sessionStorage.length"):
        press(page, "Sign out")
    page.get_by_label("Your token").fill(token)
    page.get_by_role("button", name="Sign in").click()


def pick(page, name, text):
    page.locator("[type=file]").set_input_files(
        {"name": name, "mimeType": "text/plain", "buffer": text.encode()}
    )


def upload(page, name, text, setup):
    page.locator("#setups").select_option(setup)
    pick(page, name, text)
    page.locator("#send").click()
    expect(page.locator("#send")).to_be_enabled()


def press(page, *names):
    for name in names:
        page.get_by_role("button", name=name, exact=True).click()


def fits(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")
