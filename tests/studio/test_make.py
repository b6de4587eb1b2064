from playwright.sync_api import expect

from tests.cli.driver import MODELS
from tests.cli.mock_cloud import KEY, MockCloud

from .driver import (
    HOSTILE,
    attach,
    button,
    choose,
    control,
    drop_on_page,
    expect_picture,
    field,
    make_it_tiny,
    plan,
    row_of,
    unfold,
)


def test_the_plan_comes_before_a_clip_from_a_dropped_photo_in_several_seeds(studio, server, files):
    page = studio.open("make")
    route = server.call("POST", "/v1/jobs", json={"kind": "video", "model": "ltx", "prompt": "a", "dry_run": True})[
        "route"
    ]
    for words in ("896 × 512", "121 frames at 24 fps", f"{route['engine']} on cpu", route["reason"], "iB of"):
        expect(plan(page)).to_contain_text(words)

    drop_on_page(page, files["photo"], "image/png")
    expect(field(page, "image")).to_contain_text(files["photo"].name)
    control(page, "Frame").fill("last")
    control(page, "Prompt").fill(HOSTILE)
    make_it_tiny(page)
    control(page, "Seconds").fill("0,4")
    control(page, "Seed").fill("41")
    control(page, "Takes").select_option("2")
    page.reload()
    expect(plan(page)).to_contain_text("9 frames")
    expect(plan(page)).to_contain_text("50% is cut from the top and bottom")
    expect_picture(plan(page).locator("img"))

    jobs = [server.finish(job) for job in studio.queued_by(button(page, "Make the clip (2 takes)"), 2)]
    assert [job["request"]["seed"] for job in jobs] == [41, 42]
    request = jobs[0]["request"]
    assert (request["prompt"], request["size"], request["frames"]) == (HOSTILE, "128x64", 9)
    assert (request["image"][0]["frame"], request["image"][0]["name"]) == ("last", files["photo"].name)
    expect(row_of(page, jobs[1])).to_contain_text(HOSTILE)
    button(row_of(page, jobs[1]), "Open").click()
    expect(page.get_by_role("dialog").locator("video")).to_have_js_property("videoWidth", 128)


def test_errors_appear_beside_their_fields_and_clear_nothing(studio, server, tmp_path):
    studio.expects(400)
    page = studio.open("make")
    button(page, "Make the clip").click()
    expect(control(page, "Prompt")).to_have_accessible_description("Describe the clip.")

    control(page, "Prompt").fill("a fox")
    choose(page, "Exact")
    control(page, "Width × height").fill("100x100")
    error = server.error("POST", "/v1/jobs", 400, json={"kind": "video", "prompt": "a fox", "size": "100x100"})
    expect(control(page, "Width × height")).to_have_accessible_description(error["message"])
    button(page, "Make the clip").click()
    expect(control(page, "Width × height")).to_be_focused()
    expect(control(page, "Width × height")).to_have_value("100x100")

    control(page, "Width × height").fill("128x64")
    (tmp_path / "notes.png").write_text("Not a photo.")
    attach(page, "image", tmp_path / "notes.png")
    expect(field(page, "image").locator(".notice")).to_be_visible()
    button(field(page, "image"), "Remove").click()
    expect(plan(page)).to_contain_text("128 × 64")
    expect(page.locator(".notice.error")).to_have_count(0)
    expect(control(page, "Prompt")).to_have_value("a fox")


def test_sound_a_lora_and_guidance_that_only_a_dev_model_takes(studio, files):
    page = studio.open("make")
    control(page, "Prompt").fill("a drummer")
    make_it_tiny(page)
    attach(page, "audio", files["sound"])
    unfold(page, "LoRAs")
    attach(page, "lora", MODELS / "loras" / "style.safetensors")
    control(field(page, "lora"), "Strength").fill("0.5")
    unfold(page, "Guidance")
    expect(control(page, "Steps")).to_be_disabled()
    expect(page.get_by_text("This model is distilled")).to_be_visible()
    control(page, "Model").select_option("ltx-dev")
    control(page, "Steps").fill("2")
    expect(plan(page)).to_contain_text("24 frames")

    job = studio.made_by(button(page, "Make the clip"))
    assert (job["request"]["steps"], job["request"]["lora"][0]["strength"]) == (2, 0.5)
    button(row_of(page, job), "Open").click()
    [lora] = job["result"]["loras"]
    expect(page.get_by_role("dialog")).to_contain_text(
        f"style.safetensors at 0.5{lora['matched']} of {lora['tensors']}"
    )


def test_an_image_is_made_and_sent_on_to_be_animated(studio):
    page = studio.open("make/image")
    control(page, "Prompt").fill("a lighthouse")
    control(page, "Width × height").fill("256x256")
    control(page, "Steps").fill("1")
    choose(page, "JPEG")
    expect(plan(page)).to_contain_text("256 × 256")
    job = studio.made_by(button(page, "Make the image"))
    assert job["result"]["format"] == "jpeg"

    button(row_of(page, job), "Open").click()
    expect(page.get_by_role("img", name="a lighthouse")).to_have_js_property("naturalWidth", 256)
    button(page, "Animate").click()
    expect(field(page, "image")).to_contain_text("a lighthouse")
    expect(plan(page)).to_contain_text("Nothing is cut")


def test_a_talking_clip_uses_the_take_that_was_heard_and_keeps_its_script(studio, server, files):
    page = studio.open("make/talk")
    attach(page, "image", files["photo"])
    control(page, "Script").fill("Hi.")
    control(page, "Voice").select_option("piper")
    make_it_tiny(page)
    expect(plan(page)).to_contain_text("About")

    speech = studio.made_by(button(page, "Hear it first"))
    button(field(page, "audition"), "Play").click()
    expect(field(page, "audition").locator("audio")).not_to_have_js_property("currentTime", 0)
    control(page, "Script").fill("Bye.")
    expect(page.get_by_text("The script has changed")).to_be_visible()
    expect(button(page, "Make the talking clip")).to_be_visible()
    control(page, "Script").fill("Hi.")
    page.reload()

    job = studio.made_by(button(page, "Approve the speech and render"))
    request = job["request"]
    assert (request["kind"], request["audio"], request.get("text")) == ("talk", speech["id"], None)

    control(page, "Script").fill("Something else.")
    expect(row_of(page, job)).to_contain_text("Hi.")
    button(row_of(page, job), "Open").click()
    for words in ("Hi.", f"Voice{speech['result']['voice']}", files["photo"].name):
        expect(page.get_by_role("dialog")).to_contain_text(words)
    button(page, "Reuse settings").click()
    expect(control(page, "Script")).to_have_value("Hi.")
    expect(control(page, "Voice")).to_have_value("piper")
    expect(button(page, "Approve the speech and render")).to_be_visible()

    studio.expects(404)
    server.call("DELETE", f"/v1/jobs/{speech['id']}")
    page.reload()
    button(row_of(page, job), "Open").click()
    expect(page.get_by_role("dialog")).to_contain_text(request["prompt"])
    server.call("DELETE", f"/v1/jobs/{job['id']}")  # Or each later test's page would ask for its speech.


def test_photos_get_frames_of_their_own_and_repeated_input_queues_one_clip(studio, files):
    page = studio.open("make")
    field(page, "image").locator("input[type=file]").set_input_files([files["photo"]] * 3)
    for frame, value in zip(range(3), ("", "last", "8"), strict=True):
        expect(control(page, "Frame").nth(frame)).to_have_value(value)
    make_it_tiny(page)
    control(page, "Seconds").fill("0.7")
    control(page, "Prompt").fill("only once")
    expect(plan(page)).to_contain_text("17 frames")

    # The page's timers stand still, so the button stays busy however slow the machine is.
    page.clock.install(time=0)
    page.clock.pause_at(3600)
    sent = []
    page.on("request", lambda request: request.method == "POST" and sent.append(request.post_data_json))
    page.keyboard.down("Control")
    page.keyboard.down("Enter")
    expect(page.get_by_text("Queued 1 take.")).to_be_attached()
    button(page, "Make the clip").dispatch_event("click")
    page.clock.resume()
    expect(button(page, "Make the clip")).not_to_have_attribute("aria-busy", "true")
    page.keyboard.down("Enter")  # It is still held, so this is a repeat.
    expect(page.get_by_role("listitem").filter(has_text="only once")).to_contain_text("Done in")
    assert sum(not body.get("dry_run") for body in sent) == 1


def test_a_key_from_the_settings_lets_the_cloud_make_a_clip(own_studio, files):
    own_studio.expects(400)
    with MockCloud(files["clip"].read_bytes()) as cloud:
        own_studio.server.cli.environment["KINEVOX_LTX_ENDPOINT"] = cloud.url
        own_studio.server.start()
        page = own_studio.open("make")
        control(page, "Prompt").fill("a fox")
        control(page, "Seed").fill("7")  # Which is not sent, once it is hidden.
        unfold(page, "Engine and memory")
        control(page, "Engine").select_option("cloud")
        expect(page.get_by_text("There is no key for the LTX cloud")).to_be_visible()

        page.get_by_role("main").get_by_role("link", name="Settings").click()
        secret = page.get_by_role("form", name="LTX cloud key")
        control(secret, "LTX cloud key").fill(KEY)
        button(secret, "Save").click()
        expect(secret).to_contain_text("One is saved.")
        page.go_back()
        control(page, "Cloud tier").select_option("ltx-2.3-pro")
        control(page, "Cloud resolution").select_option("1440p")
        expect(plan(page)).to_contain_text("2560 × 1440")
        assert cloud.requests == []

        def send_twice(route):  # As a browser does when its connection drops.
            route.fetch()
            route.continue_()

        page.route("**/v1/jobs", send_twice)
        button(page, "Make the clip").click()
        expect(page.get_by_role("listitem").filter(has_text="a fox")).to_contain_text("Done in")
        (job,) = own_studio.server.get("/v1/jobs")["data"]
        assert [(r.json["model"], r.json["resolution"]) for r in cloud.paid()] == [("ltx-2-3-pro", "2560x1440")]
        button(row_of(page, job), "Open").click()
        expect(page.get_by_role("dialog").locator("video")).to_have_js_property("videoWidth", 64)
