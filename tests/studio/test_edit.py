import re

import pytest
from playwright.sync_api import expect

from tests.server.driver import VIDEO

from .driver import attach, button, choose, control, drop_on_page, expect_picture, field, plan, row_of


@pytest.fixture
def page(studio, files):
    page = studio.open("edit")
    attach(page, "clip", files["clip"])
    control(page, "Prompt").fill("it starts to snow")
    return page


def test_a_span_is_picked_on_the_filmstrip_retaken_and_compared(studio, page):
    strip = page.get_by_role("group", name="Filmstrip")
    expect_picture(strip.locator("img").last)
    expect(strip.locator(".waveform")).to_be_visible()
    start, end = (page.get_by_role("slider", name=f"The span's {edge}") for edge in ("start", "end"))

    strip.scroll_into_view_if_needed()
    box = strip.locator(".strip").bounding_box()
    page.mouse.move(box["x"] + box["width"] / 8, box["y"] + 20)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + 20, steps=3)
    page.mouse.up()
    expect(control(page, "From, in seconds")).to_have_value("0.25")
    expect(control(page, "To")).to_have_value("1")

    for _ in range(2):
        start.press("ArrowRight")
    expect(control(page, "From, in seconds")).to_have_value("0.5")
    control(page, "To").fill("1.25")
    expect(end).to_have_attribute("aria-valuenow", "1.25")
    button(page, "Zoom in").click()
    expect(plan(page)).to_contain_text("16 frames")

    job = studio.made_by(button(page, "Retake the span"))
    assert (job["request"]["start"], job["request"]["end"]) == (0.5, 1.25)
    button(row_of(page, job), "Open").click()
    dialog = page.get_by_role("dialog")
    choose(dialog, "Before and after")
    expect(dialog.get_by_role("slider", name="Position")).to_have_value("0.875")  # The middle of the span.
    dialog.get_by_role("slider", name="Position").press("Home")
    dialog.get_by_role("slider", name="Position").press("PageUp")
    after, before = dialog.locator("video").all()
    expect(before).to_have_attribute("src", f"/v1/files/{job['request']['clip']}/content")
    expect(after).not_to_have_js_property("currentTime", 0)
    expect(before).to_have_js_property("currentTime", after.evaluate("video => video.currentTime"))
    dialog.get_by_role("slider", name="Divider").press("End")
    expect(dialog.locator(".comparison")).to_have_css("--divider", "100%")


def test_a_clip_that_the_browser_cannot_play_is_shown_as_stills_and_extended(studio, page, files):
    attach(page, "clip", files["odd clip"])
    expect_picture(page.get_by_role("img", name="A frame of the clip"))
    choose(page, "Extend")
    choose(page, "Start")
    control(page, "Seconds").fill("1")
    job = studio.made_by(button(page, "Extend the clip"))
    assert (job["kind"], job["request"]["at"], job["request"]["seconds"]) == ("extend", "start", 1)

    button(row_of(page, job), "Open").click()
    dialog = page.get_by_role("dialog")
    choose(dialog, "Before and after")
    expect(dialog.locator(".before.absent")).to_be_attached()  # It opens in the new second, which the source lacks.
    dialog.get_by_role("slider", name="Position").press("End")
    expect(dialog.locator(".before.absent")).not_to_be_attached()
    expect(dialog.locator(".before img")).to_have_attribute("src", re.compile(r"at=(1\.9|2\.[01])"))


def test_a_bridge_to_a_clip_from_the_library(studio, server, page, files):
    target = server.run(VIDEO, prompt="the far bank")
    choose(page, "Bridge")
    control(page, "Seconds").fill("0.3")
    button(page, "Bridge the clips").click()
    expect(field(page, "next_clip")).to_contain_text("Add the clip to lead to.")
    drop_on_page(page, files["odd clip"], "video/x-msvideo")
    expect(field(page, "next_clip").locator("li", has=page.get_by_label("Remove"))).to_contain_text("odd.avi")
    button(field(page, "next_clip"), "Library").click()
    page.get_by_role("dialog").get_by_role("button", name="the far bank").click()
    job = studio.made_by(button(page, "Bridge the clips"))
    assert (job["kind"], job["request"]["next_clip"]) == ("bridge", target["id"])


def test_a_control_video_and_its_settings_come_back(studio, page):
    choose(page, "Follow")
    choose(page, "Depth")
    choose(page, "Exact")
    control(page, "Width × height").fill("128x128")
    control(page, "Seconds").fill("0.3")
    job = studio.made_by(button(page, "Make the clip"))
    assert (job["kind"], job["request"]["control_type"]) == ("video", "depth")

    choose(page, "Retake")
    button(row_of(page, job), "Open").click()
    button(page, "Reuse settings").click()
    assert studio.made_by(button(page, "Make the clip"))["request"] == job["request"]
