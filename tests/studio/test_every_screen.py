import pytest
from playwright.sync_api import Error, expect

from tests.cli.driver import wait_until
from tests.server.driver import SPEECH

from .driver import DESKTOP, PHONE, Studio, choose, go

SCREENS = ["speak", "books", "make/video", "make/image", "make/talk", "edit", "queue", "library", "models", "settings"]
CONTROLS = {"button", "link", "textbox", "searchbox", "combobox", "radio", "radiogroup", "checkbox", "slider", "image"}


@pytest.mark.parametrize("device", [DESKTOP, PHONE], ids=["desktop", "phone"])
def test_it_fits_the_width_and_every_control_has_a_name(browser, server, device):
    server.run(SPEECH, text="W" * 300)
    with Studio(browser, server, **device) as studio:
        page = studio.open("library")
        expect(page.get_by_role("button", name="WWW").first).to_be_visible()
        devtools = studio.context.new_cdp_session(page)
        for screen in SCREENS:
            page.goto(f"{server.url}/#/{screen}")
            expect(page.get_by_role("heading", level=1)).to_have_text(screen.split("/")[0].title())
            page.evaluate("document.querySelectorAll('details').forEach((fold) => fold.open = true)")
            if screen == "settings":
                expect(page.get_by_role("table")).to_be_visible()
            assert page.evaluate("document.documentElement.scrollWidth") <= device["viewport"]["width"], screen
            nodes = devtools.send("Accessibility.getFullAXTree")["nodes"]
            controls = [node for node in nodes if not node["ignored"] and node["role"]["value"] in CONTROLS]
            assert len(controls) > 7
            assert [node["role"]["value"] for node in controls if not node["name"]["value"]] == [], screen


def test_markup_from_a_string_is_refused_and_would_fail_any_test(studio):
    page = studio.open("queue")
    with pytest.raises(Error, match="TrustedHTML"):
        page.evaluate("document.body.innerHTML = '<b>'")
    wait_until(lambda: page.wait_for_timeout(10) or any("require-trusted-types" in each for each in studio.complaints))
    page.close()
    studio.complaints.clear()


def test_the_keyboard_is_led_to_the_content_and_the_theme_is_kept(studio):
    page = studio.open("queue")
    expect(page.get_by_role("heading", name="Queue")).to_be_visible()
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="Queue")).to_be_focused()
    go(page, "Settings")
    expect(page.get_by_role("heading", name="Settings")).to_be_focused()

    light, dark = "rgb(245, 244, 240)", "rgb(19, 20, 22)"
    expect(page.locator("body")).to_have_css("background-color", light)
    page.emulate_media(color_scheme="dark")
    expect(page.locator("body")).to_have_css("background-color", dark)
    choose(page, "Light")
    page.reload()
    expect(page.locator("body")).to_have_css("background-color", light)
