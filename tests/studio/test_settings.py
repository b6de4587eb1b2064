import re

from playwright.sync_api import expect

from tests.cli.mock_hub import MockHub
from tests.server.driver import SPEECH, VIDEO

from .driver import attach, button, control, downloaded_by, expect_picture, field, go, row_of

KEY = "s3cret&key=#1"

WATCH_FOR_LOSS = """
new MutationObserver(() => window.lost ||= Boolean(document.querySelector(".banner .notice")))
  .observe(document, {childList: true, subtree: true})
"""


def test_routes_versions_memory_warnings_and_uploads(studio, server):
    server.run(VIDEO)
    upload = server.upload(b"abc", "<i>old.bin")
    runtime = server.get("/v1/runtime")
    page = studio.open("settings")

    def region(name):
        return page.get_by_role("region", name=name)

    [retake] = [each for each in runtime["capabilities"] if each["capability"] == "retake"]
    row = region("Routing").get_by_role("row").filter(has_text="Retake")
    expect(row.get_by_role("cell")).to_have_text(
        ["ltx", f"torch {retake['route']['version']} on cpu", retake["reason"]]
    )
    for part in runtime["provenance"]:
        expect(region("Versions")).to_contain_text(part["component"] + part["version"])
    expect(region("Quality")).to_contain_text(server.get("/v1/models/ltx-q4")["quality_warning"])
    expect(region("Memory now").locator("path.series-0")).to_have_attribute("d", re.compile("L"))
    expect(region("The last job")).to_contain_text(re.compile(r"Video · ltx · succeeded.*at the peak\d"))
    expect(region("The lease")).to_contain_text("None is in use")

    button(
        region("Loaded models").get_by_role("listitem").filter(has=page.get_by_text("ltx", exact=True)), "Unload"
    ).click()
    expect(region("Loaded models").get_by_text("ltx", exact=True)).to_have_count(0)
    button(region("Uploads"), "Delete <i>old.bin").click()
    with page.expect_response(f"**/v1/files/{upload}"):
        button(page, "Dismiss").click()
    assert server.error("GET", f"/v1/files/{upload}", 404)


def test_secrets_are_write_only_and_a_key_needs_signing_in(own_studio, files):
    server = own_studio.server
    own_studio.expects(400, 401)
    with MockHub() as hub:
        del server.cli.environment["HF_HUB_OFFLINE"]
        server.cli.environment["HF_ENDPOINT"] = hub.url
        server.start()
        page = own_studio.open("settings")
        token, key = (page.get_by_role("form", name=name) for name in ("Hub token", "API key"))
        control(token, "Hub token").fill("hf_secret")
        button(token, "Save").click()
        expect(token).to_contain_text("One is saved.")
        expect(control(token, "Hub token")).to_have_value("")
        assert "hf_secret" not in page.content() + page.evaluate("JSON.stringify(localStorage)")
        server.finish(server.call("POST", "/v1/models/pull", 202, json={"model": "nobody/nothing"}), "failed")
        assert hub.requests[0].headers["Authorization"] == "Bearer hf_secret"

    speech = server.run(SPEECH)
    content = server.content(speech)
    go(page, "Make")
    attach(page, "audio", files["sound"])
    expect(button(page, "Listen")).to_be_visible()
    go(page, "Settings")
    control(key, "API key").fill("has a space")
    button(key, "Save").click()
    expect(field(key, "api_key").locator(".notice")).to_be_visible()
    control(key, "API key").fill(KEY)
    button(key, "Save").click()
    expect(key).to_contain_text("One is saved.")
    assert server.error("GET", "/v1/jobs", 401)

    go(page, "Make")
    button(page, "Listen").click()
    expect(field(page, "audio").locator("audio")).not_to_have_js_property("currentTime", 0)
    go(page, "Library")
    page.get_by_role("list", name="Results").get_by_role("button").click()
    download = downloaded_by(page.get_by_role("link", name="Download"))
    assert download.url.startswith("blob:")
    assert download.path().read_bytes() == content
    expect(page.locator("a[href*=api_key]")).to_have_count(0)
    page.keyboard.press("Escape")

    go(page, "Settings")
    button(page, "Sign out of this browser").click()
    expect(page.get_by_role("heading", name="Sign in to Kinevox")).to_be_visible()
    control(page, "API key").fill("wrong")
    control(page, "API key").press("Enter")
    expect(field(page, "api_key")).to_contain_text("That is not this server's key")
    control(page, "API key").fill(KEY)
    button(page, "Sign in").click()
    go(page, "Edit")
    attach(page, "clip", files["clip"])
    expect_picture(field(page, "clip").locator("img"))
    expect(control(page, "The source")).to_have_js_property("videoWidth", 64)


def test_a_stream_that_the_server_ends_is_rejoined_quietly(studio, server):
    ready = {"content_type": "text/event-stream", "body": "event: ready\ndata: {}\n\n"}
    studio.context.route("**/v1/events", lambda route: route.fulfill(**ready))
    studio.context.add_init_script(WATCH_FOR_LOSS)
    page = studio.open("queue")
    for _ in range(2):
        page.wait_for_event("request", lambda request: request.url.endswith("/v1/events"))
    studio.context.unroute("**/v1/events")
    expect(row_of(page, server.run(SPEECH))).to_contain_text("Done in")
    assert not page.evaluate("window.lost")
