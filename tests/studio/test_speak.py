import re

from playwright.sync_api import expect

from tests.cli.driver import read_wav, wait_until

from .driver import HOSTILE, attach, button, choose, control, downloaded_by, field, row_of, unfold

# Counts the samples that reach the loudspeaker.
LISTEN = """
const start = AudioBufferSourceNode.prototype.start;
AudioBufferSourceNode.prototype.start = function (...when) {
  document.body.dataset.heard = Number(document.body.dataset.heard ?? 0) + this.buffer.length;
  start.apply(this, when);
}
"""


def test_what_is_heard_is_what_is_downloaded(studio, server):
    studio.context.add_init_script(LISTEN)
    page = studio.open("speak")
    control(page, "Text").fill(HOSTILE)
    control(page, "Voice").select_option("piper")
    unfold(page, "More options")
    control(page, "Seed").fill(str(2**64 - 1))
    control(page, "Text").press("Control+Enter")

    download = downloaded_by(page.get_by_role("link", name="Download"))
    assert download.suggested_filename == "img-src-x-onerror-alert-1.wav"
    asked = {"input": HOSTILE, "voice": "piper", "seed": 2**64 - 1, "response_format": "pcm"}
    samples = server.http.post("/v1/audio/speech", json=asked).content
    assert read_wav(download.path()) == samples
    expect(page.locator("body")).to_have_attribute("data-heard", str(len(samples) // 2))

    job = studio.made_by(button(page, "Keep in Library"))
    assert (job["request"]["text"], job["request"]["seed"]) == (HOSTILE, 2**64 - 1)
    expect(row_of(page, job)).to_contain_text(f"seed {2**64 - 1}")


def test_speech_is_heard_before_it_ends_and_can_be_stopped(studio, server):
    studio.context.add_init_script(LISTEN)
    page = studio.open("speak")
    control(page, "Text").fill("This goes on and on. " * 2000)
    unfold(page, "More options")
    control(page, "Model").select_option("endless")
    button(page, "Speak").click()
    expect(page.locator("body")).to_have_attribute("data-heard", re.compile(r"\d"))
    assert [run["kind"] for run in server.get("/v1/telemetry")["running"]] == ["stream"]

    button(page, "Stop").click()
    expect(page.get_by_text("Stopped before the end.")).to_be_visible()
    assert read_wav(downloaded_by(page.get_by_role("link", name="Download")).path())
    wait_until(lambda: not server.get("/v1/telemetry")["running"])


def test_an_error_is_beside_its_field_and_the_take_and_the_draft_outlive_it_and_another_tab(studio):
    studio.expects(400)
    page = studio.open("speak")
    button(page, "Speak").click()
    expect(field(page, "text")).to_contain_text("Type something to say.")
    expect(control(page, "Text")).to_be_focused()

    other = studio.open("speak")
    expect(control(other, "Text")).to_be_visible()
    page.bring_to_front()
    control(page, "Text").fill("Keep me.")
    control(page, "Voice").select_option("piper")
    button(page, "Speak").click()
    take = page.get_by_role("region", name="Take")
    said = downloaded_by(take.get_by_role("link", name="Download")).path().read_bytes()
    control(page, "Speed").fill("9")
    button(page, "Speak").click()
    error = studio.server.error("POST", "/v1/audio/speech", 400, json={"input": "Keep me.", "speed": 9})
    expect(control(page, "Speed")).to_have_accessible_description(error["message"])
    expect(control(page, "Speed")).to_be_focused()
    expect(button(take, "Play")).to_be_visible()
    assert downloaded_by(take.get_by_role("link", name="Download")).path().read_bytes() == said

    control(other, "Speed").fill("2")
    page.wait_for_function("""() => localStorage["kinevox.draft.speak"].includes('"speed":"2"')""")
    page.reload()
    expect(control(page, "Text")).to_have_value("Keep me.")
    expect(control(page, "Speed")).to_have_value("2")


def test_a_voice_is_recorded_used_exported_deleted_and_imported(studio, server, tmp_path):
    name = "<b>Anna #1?"
    page = studio.open("speak")
    dialog, voices = page.get_by_role("dialog"), page.get_by_role("region", name="Your voices")
    button(page, "New voice").click()
    control(dialog, "Name").fill(name)
    button(dialog, "Record").click()
    dialog.get_by_role("button", name=re.compile(r"Stop ([4-9]|\d\d+) s")).click()
    expect(dialog.get_by_label("Remove")).to_be_visible()
    button(dialog, "Save the voice").click()
    expect(control(page, "Voice")).to_have_value(name)

    control(page, "Text").fill("In my own voice.")
    assert studio.made_by(button(page, "Add to the queue"))["request"]["voice"] == name
    button(voices, f"Listen to {name}").click()
    expect(voices.locator("audio")).not_to_have_js_property("currentTime", 0)

    downloaded_by(voices.get_by_role("link", name=f"Export {name}")).save_as(tmp_path / "anna.kvoice")
    button(voices, f"Delete {name}").click()
    expect(voices.get_by_role("heading")).to_be_focused()
    button(page, "Dismiss").last.click()
    expect(control(page, "Voice").locator("optgroup[label='Saved voices']")).to_have_count(0)
    assert name not in server.get("/config")["voices"]

    button(page, "New voice").click()
    choose(dialog, "An export")
    control(dialog, "A .kvoice file").set_input_files(tmp_path / "anna.kvoice")
    button(dialog, "Save the voice").click()
    expect(voices).to_contain_text(name)


def test_a_bad_recording_is_refused_in_place_and_a_voice_can_be_described(studio, server, tmp_path):
    studio.expects(400)
    (tmp_path / "notes.wav").write_text("Not a recording.")
    page = studio.open("speak")
    dialog = page.get_by_role("dialog")
    button(page, "New voice").click()
    control(dialog, "Name").fill("Narrator")
    attach(dialog, "audio_sample", tmp_path / "notes.wav")
    button(dialog, "Save the voice").click()
    expect(field(dialog, "audio_sample").locator(".notice")).to_contain_text("notes.wav")

    choose(dialog, "A description")
    control(dialog, "Description").fill("An old storyteller.")
    button(dialog, "Save the voice").click()
    expect(page.get_by_role("region", name="Your voices")).to_contain_text("An old storyteller.")
    assert server.get("/v1/audio/voices/Narrator")["description"] == "An old storyteller."
