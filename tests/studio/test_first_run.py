import threading

from playwright.sync_api import expect

from tests.cli.driver import PIPER
from tests.cli.mock_hub import MockHub

from .driver import button, control, field, go

VOICE = "en_US-john-medium"


def test_from_no_model_to_speech_with_a_pause_on_the_way(own_studio):
    server, weights, resume = own_studio.server, PIPER.read_bytes(), threading.Event()

    def stall(request, reply):
        if request.server == "storage" and not resume.is_set():
            reply.stop_after, reply.resume = len(weights) // 2, resume

    with MockHub() as hub:
        hub.publish_voices({VOICE: (weights, PIPER.with_suffix(".onnx.json").read_bytes())})
        hub.tamper = stall
        del server.cli.environment["HF_HUB_OFFLINE"]
        server.cli.environment["HF_ENDPOINT"] = hub.url
        server.models = {}
        server.start()

        page = own_studio.open()
        expect(page.get_by_role("heading", name="Welcome to Kinevox")).to_be_visible()
        expect(page.get_by_role("region", name="This machine")).to_contain_text("Runs on cpu")
        video, listed = page.locator("[data-model='ltx-2.3']"), server.get("/v1/models/ltx-2.3")
        expect(video).to_contain_text("Disk71.5 GB")
        expect(video.get_by_role("link", name=listed["license"]["name"])).to_have_attribute(
            "href", listed["license"]["url"]
        )
        assert hub.requests == []

        voice = page.locator(f"[data-model='{VOICE}']")
        expect(voice).to_contain_text("MemoryAbout")
        button(voice, "Download").click()
        expect(voice.get_by_role("progressbar")).not_to_have_js_property("value", 0)
        button(voice, "Pause").click()
        expect(voice).to_contain_text("Paused")
        page.reload()
        resume.set()
        result = own_studio.made_by(button(voice, "Resume"))["result"]
        assert 0 < result["downloaded_bytes"] < result["bytes"]
        expect(voice).to_contain_text("Ready")
        expect(page.get_by_role("heading", name="Welcome to Kinevox")).to_be_hidden()

        control(page, "A Piper voice or a hub id").fill("nobody/nothing")
        control(page, "A Piper voice or a hub id").press("Enter")
        expect(page.get_by_role("region", name="Another model").locator(".notice")).to_contain_text("nobody/nothing")

    go(page, "Speak")
    control(page, "Text").fill("Hello there.")
    control(page, "Voice").select_option(VOICE)
    button(page, "Speak").click()
    expect(page.get_by_role("link", name="Download")).to_be_visible()


def test_what_cannot_run_stays_in_view_with_the_reason(own_studio):
    reason = own_studio.server.start("--device", "cuda").get("/v1/models/ltx")["reason"]
    own_studio.expects(400, 404, 422)
    page = own_studio.open("models")
    expect(page.locator("[data-model=ltx]")).to_contain_text(f"It cannot run here: {reason}")
    go(page, "Make")
    expect(page.get_by_text("No video model can run here")).to_be_visible()
    option = field(page, "model").locator("option[value=ltx]")
    expect(option).to_have_text(f"ltx ({reason})")
    expect(option).to_have_js_property("disabled", True)
