import contextlib
import fcntl
import json
import re
from urllib.parse import urlsplit

import psutil
from playwright.sync_api import expect

from tests.server.driver import SPEECH, VIDEO

from .driver import HOSTILE, button, control, expect_picture, go, row_of

# A headless browser shows every tab.
SET_HIDDEN = """(hidden) => {
  Object.defineProperty(document, "hidden", {value: hidden, configurable: true});
  document.dispatchEvent(new Event("visibilitychange"));
}"""


def waiting(page):
    return page.get_by_role("region", name="Waiting: clips and images").locator("bdi")


def test_the_holder_is_named_and_jobs_are_reordered_cancelled_and_retried_in_two_tabs(own_studio, tmp_path):
    server = own_studio.server.start("--lease-file", tmp_path / "gpu.lock")
    with (tmp_path / "gpu.lock").open("w") as lease:
        fcntl.flock(lease, fcntl.LOCK_EX)
        print(
            json.dumps({"schema": "ltx.local-metal-lock.v1", "product": "<b>trainer", "pid": 4242}),
            file=lease,
            flush=True,
        )
        other, page = own_studio.open("queue"), own_studio.open("queue")
        expect(page.get_by_text("Nothing is waiting")).to_be_visible()
        first, a, b, c = (server.submit(VIDEO, prompt=prompt) for prompt in (HOSTILE, "a", "b", "c"))
        expect(page.get_by_text("<b>trainer (pid 4242) holds the GPU")).to_be_visible()
        expect(row_of(page, first)).to_contain_text("Waiting for the GPU")

        button(row_of(page, c), "Move up").press("Enter")
        expect(waiting(page)).to_have_text(["a", "c", "b"])
        expect(button(row_of(page, c), "Move up")).to_be_focused()
        button(row_of(other, b), "Move to the front").click()
        expect(waiting(page)).to_have_text(["b", "a", "c"])
        row_of(page, b).drag_to(row_of(page, c))
        expect(waiting(other)).to_have_text(["a", "c", "b"])

        button(row_of(page, a), "Cancel").click()
        expect(row_of(other, a)).to_contain_text("Cancelled")
        [again] = own_studio.queued_by(button(row_of(other, a), "Retry"))
        assert again["request"] == a["request"]
        page.reload()
        expect(waiting(page)).to_have_text(["c", "b", "a"])
        expect(page).to_have_title("4 in the queue · Queue · Kinevox")

    expect(row_of(page, again)).to_contain_text("Done in")
    assert server.job(c)["finished_at"] < server.job(b)["finished_at"]


def test_a_running_clip_shows_its_phase_its_time_left_and_a_picture(studio, server):
    page = studio.open("queue")
    job = server.submit(VIDEO, size="768x512", frames=121)
    server.wait(job, lambda now: (now["progress"] or {}).get("phase") == "second_stage")
    [worker] = [psutil.Process(each["pid"]) for each in server.workers("ltx")]
    worker.suspend()
    try:
        expect_picture(row_of(page, job).get_by_role("img", name="A first look at the clip"))
        expect(row_of(page, job).locator(".status")).to_have_text(
            re.compile(r"Stage two · step \d of 3 · about .* left")
        )
        expect(row_of(page, job).get_by_role("progressbar")).not_to_have_js_property("value", 0)
        button(row_of(page, job), "Cancel").click()
        expect(row_of(page, job)).to_contain_text("Cancelled")
    finally:
        with contextlib.suppress(psutil.NoSuchProcess):
            worker.resume()


def test_a_lost_connection_is_shown_and_heals(own_studio):
    server = own_studio.server.start()
    own_studio.expects("net")
    page = own_studio.open("speak")
    control(page, "Text").fill("Still here.")
    expect(control(page, "Voice")).to_contain_text("piper")
    server.kill()
    expect(page.get_by_role("alert")).to_contain_text("The connection to the server is lost")
    button(page, "Speak").click()
    expect(page.get_by_text("The server does not answer")).to_be_visible()

    page.context.set_offline(True)
    port = urlsplit(server.url).port
    missed = server.start(port=port).run(SPEECH)
    page.context.set_offline(False)
    expect(page.get_by_role("alert")).to_be_hidden()
    expect(row_of(page, missed)).to_contain_text("Done in")
    expect(control(page, "Text")).to_have_value("Still here.")


def test_hidden_tabs_hold_no_connection_and_catch_up(studio, server):
    doomed = server.run(SPEECH)
    tabs = []
    for _ in range(7):  # One more than a browser has connections.
        tabs.append(studio.open("queue"))
        expect(row_of(tabs[-1], doomed)).to_be_visible()
        tabs[-1].evaluate(SET_HIDDEN, True)
    server.call("DELETE", f"/v1/jobs/{doomed['id']}")
    job = server.run(SPEECH)

    tabs[0].evaluate(SET_HIDDEN, False)
    expect(row_of(tabs[0], job)).to_contain_text("Done in")
    expect(row_of(tabs[0], doomed)).to_have_count(0)
    go(tabs[0], "Library")
    server.run(SPEECH, text="Told elsewhere.")
    expect(tabs[0].get_by_role("log")).to_contain_text("Speech is ready.")
