import re

import pytest
from playwright.sync_api import expect

from tests.cli.books import epub, sentences
from tests.cli.driver import MODELS, PIPER
from tests.server.driver import SPEECH, Server

from .driver import HOSTILE_NAME, PHONE, Studio, attach, button, choose, control, downloaded_by, field, row_of

BOOK = SPEECH | {"lines": True, "verify": False}
CHECK = "Check each line with Whisper, and remake those that fail"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """Its Whisper hears nonsense, so every line that is checked is flagged."""
    with Server(tmp_path_factory.mktemp("books"), {"piper": PIPER, "ears": MODELS / "whisper"}) as running:
        yield running.start()


def lines(page):
    return page.get_by_role("region", name="Lines").get_by_role("listitem")


def expect_to_hear(page, number, source):
    button(page, f"Hear line {number}").click()
    audio = page.get_by_role("region", name="Lines").locator("audio")
    expect(audio).not_to_have_js_property("currentTime", 0)
    assert source in audio.get_attribute("src")


def test_a_flagged_line_is_heard_edited_and_remade(studio, server):
    page = studio.open("books")
    control(page, "Text").fill("It cost $5. So what?")
    control(page, "Voice").select_option("piper")
    first = studio.made_by(button(page, "Make the book"))
    expect(row_of(page, first)).to_contain_text("2 lines flagged")
    choose(page, "Flagged")
    expect(lines(page).nth(1)).to_contain_text(first["result"]["flagged"][1]["problem"])
    expect_to_hear(page, 2, f"{first['id']}/lines/1/audio")

    button(page, "Edit line 2").click()
    control(page, "The words of line 2").fill("...")
    studio.expects(400)
    button(page, "Remake").click()
    expect(lines(page).nth(1).locator(".error")).to_be_visible()
    control(page, "The words of line 2").fill("So 1 < 2 & more.")
    page.reload()
    expect(control(page, "The words of line 2")).to_have_value("So 1 < 2 & more.")
    second = studio.made_by(button(page, "Remake"))
    assert (second["result"]["lines"]["made"], second["result"]["lines"]["reused"]) == (1, 1)
    expect(page).to_have_url(re.compile(second["id"]))
    expect(lines(page).nth(1)).to_contain_text("edited")

    choose(page, "By word")
    download = downloaded_by(page.get_by_role("link", name="VTT"))
    assert download.suggested_filename == "it-cost-5-so-what.vtt"
    words = download.path().read_text()
    assert re.findall(r"--> .*\n(.*)", words) == ["It", "cost", "$5.", "So", "1", "&lt;", "2", "&amp;", "more."]


def test_a_check_that_cannot_be_made_is_refused_beside_its_box(own_studio):
    own_studio.server.start()
    own_studio.expects(404)
    page = own_studio.open("books")
    control(page, "Text").fill("Hello there.")
    control(page, "Voice").select_option("piper")
    button(page, "Make the book").click()
    expect(field(page, "verify").locator(".error")).to_contain_text("whisper-base")


def test_an_epub_becomes_an_m4b_whose_lines_outlast_the_store(browser, server, tmp_path):
    file = tmp_path / f"{HOSTILE_NAME}.epub"
    file.write_bytes(epub("A Tale", {"&lt;img src=x&gt; Dawn": "It is early.", "Dusk": "It is late."}))
    with Studio(browser, server, **PHONE) as studio:
        page = studio.open("books")
        choose(page, "File")
        button(page, "Make the book").click()
        expect(field(page, "document")).to_contain_text("Add the book.")
        attach(page, "document", file)
        control(page, "Voice").select_option("piper")
        control(page, CHECK).uncheck()
        job = studio.made_by(button(page, "Make the book"))
        expect(lines(page).get_by_role("heading")).to_have_text(["<img src=x> Dawn", "Dusk"])
        download = downloaded_by(page.get_by_role("link", name="Download"))
        assert (download.suggested_filename, download.path().read_bytes()) == ("a-tale.m4b", server.content(job))
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["viewport"]["width"]

        server.cli.run("pieces", "--clear")
        studio.expects(404)
        expect_to_hear(page, 4, f"{job['id']}/content#t=")


def test_a_huge_book_is_followed_a_page_at_a_time(studio, server):
    text = sentences(20_000)
    job = server.submit(BOOK, text="\n\n".join(["# First", *text[:-1], "# Last", text[-1]]))
    page = studio.open("queue")
    button(row_of(page, job), "Lines").click()
    expect(page.locator(".pager")).to_contain_text(re.compile(r"\d[05]1–[\d,]+ of 20,002|^51–"))
    control(page, "Go to a chapter").select_option(label="Last")
    expect(lines(page)).to_have_text([re.compile("Last"), re.compile(f"{text[-1]}Waiting")])
    expect(control(page, "Follow")).not_to_be_checked()
    button(page, "Earlier lines").click()
    expect(lines(page)).to_have_count(50)
    button(row_of(page, job), "Cancel").click()
    server.finish(job, "cancelled")
