import contextlib
import sqlite3

from playwright.sync_api import expect

from tests.cli.driver import wait_until
from tests.server.driver import SPEECH, VIDEO

from .driver import HOSTILE, button, choose, control, downloaded_by, expect_picture, field, go

MANY = 10_000


def tiles(page):
    return page.get_by_role("list", name="Results").get_by_role("button")


def test_a_result_is_found_downloaded_reused_and_sent_to_edit(studio, server, files):
    prompt = f"{HOSTILE} {'and so on ' * 40}quokka"
    photo = {"file": server.upload(files["photo"], files["photo"].name), "frame": "last", "strength": 0.5, "name": "me"}
    page = studio.open("library")
    job = server.run(VIDEO, prompt=prompt, seed=2**63 + 1, image=photo, fps="30000/1001")
    server.run(SPEECH, text="A quokka speaks.")
    control(page, "Search").fill("quokka")
    expect(tiles(page)).to_have_count(2)
    choose(page, "Clips")
    expect(tiles(page)).to_have_count(1)
    expect_picture(tiles(page).locator("img"))

    tiles(page).click()
    dialog = page.get_by_role("dialog")
    for words in (prompt, str(2**63 + 1), "128 × 64", job["route"]["version"]):
        expect(dialog).to_contain_text(words)
    download = downloaded_by(dialog.get_by_role("link", name="Download"))
    assert download.path().read_bytes() == server.content(job)
    assert job["id"] not in download.suggested_filename
    button(dialog, "Reuse settings").click()
    expect(control(page, "Prompt")).to_have_value(prompt)
    assert studio.made_by(button(page, "Make the clip"))["request"] == job["request"]

    go(page, "Library")
    expect(tiles(page)).to_have_count(2)
    tiles(page).last.click()
    button(dialog, "Send to Edit").click()
    expect(field(page, "clip")).to_contain_text(HOSTILE)
    expect(page.get_by_role("slider", name="The span's start")).to_be_visible()


def test_a_deletion_can_be_undone_and_is_finished_when_the_page_closes(studio, server):
    path = f"/v1/jobs/{server.run(SPEECH, text='A wombat.')['id']}"
    other, page = studio.open("library"), studio.open("library")  # Only the front tab draws at full rate.
    tile = tiles(page).filter(has_text="A wombat.")
    tile.click()
    button(page, "Delete").click()
    expect(tile).to_have_count(0)
    button(page, "Undo").click()
    tile.click()
    button(page, "Delete").click()
    page.keyboard.press("Control+z")
    page.reload()
    tile.click()
    expect(tiles(other).filter(has_text="A wombat.")).to_be_visible()

    button(page, "Delete").click()
    assert server.get(path)["status"] == "succeeded"
    page.goto("about:blank")
    expect(tiles(other).filter(has_text="A wombat.")).to_have_count(0)
    wait_until(lambda: server.http.get(path).status_code == 404)


def multiply(server, job):
    """Gives a stopped server copies of its one job, older than it, whose texts count from 1."""
    results = server.home / "queue" / "results"
    copies = [(f"job_{number:022x}", job["id"], f"Number {number}.") for number in range(1, MANY)]
    with contextlib.closing(sqlite3.connect(server.home / "queue" / "queue.db")) as database, database:
        columns = "kind, status, extension, finished_at, record"
        jobs = f"INSERT INTO jobs (id, {columns}) SELECT ?, {columns} FROM jobs WHERE id = ?"
        database.executemany(jobs, [copy[:2] for copy in copies])
        requests = (
            "INSERT INTO requests (id, request) SELECT ?, json_set(request, '$.text', ?) FROM requests WHERE id = ?"
        )
        database.executemany(requests, [(copy, text, original) for copy, original, text in copies])
    for copy, original, _ in copies:
        (results / f"{copy}.wav").hardlink_to(results / f"{original}.wav")


def test_ten_thousand_results_take_few_elements_and_are_fetched_as_they_are_needed(own_studio):
    server = own_studio.server.start()
    job = server.run(SPEECH)
    server.stop()
    multiply(server, job)
    server.start()

    pages = []
    own_studio.context.on("request", lambda request: "limit=100" in request.url and pages.append(request.url))
    page = own_studio.open("library")
    expect(tiles(page).nth(1)).to_contain_text(f"Number {MANY - 1}.")
    assert len(pages) <= 2
    tiles(page).first.press("ArrowRight")
    expect(tiles(page).nth(1)).to_be_focused()

    page.evaluate("window.scrolling = setInterval(() => scrollTo(0, 1e9))")
    expect(page.get_by_text("10,000 results", exact=True)).to_be_visible()
    expect(tiles(page).last).to_contain_text("Number 1.")
    expect(tiles(page).last).to_be_in_viewport()
    page.evaluate("clearInterval(scrolling)")
    assert page.locator("*").count() < 600
    assert len(pages) <= MANY / 100 + 2

    pages.clear()
    own_studio.expects("net")
    own_studio.context.set_offline(True)
    expect(page.get_by_text("The connection to the server is lost")).to_be_attached()
    server.call("DELETE", f"/v1/jobs/job_{1:022x}")
    own_studio.context.set_offline(False)
    expect(tiles(page).last).to_contain_text("Number 2.")
    assert len(pages) <= 3

    control(page, "Search").fill("number 4321")
    expect(tiles(page)).to_contain_text(["Number 4321."])
    expect(tiles(page)).to_have_count(1)
