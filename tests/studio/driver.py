"""Drives the studio in Chromium as a user would, by roles and labels, and collects all that the console objects to."""

import re

from playwright.sync_api import Page, expect

from tests.cli.driver import BASE, ENDLESS, MODELS, PIPER, TIMEOUT, VOICE_DESIGN, wait_until

SERVED = {
    "piper": PIPER,
    "base": BASE,
    "design": VOICE_DESIGN,
    "endless": ENDLESS,
    "ltx": MODELS / "ltx-2.3",
    "ltx-dev": MODELS / "ltx-2.3-dev",
    "ltx-q4": MODELS / "ltx-2.3-mlx-q4",
    "z": MODELS / "z-image-turbo",
}

HOSTILE = """<img src=x onerror=alert(1)></bdi><script>alert(2)</script> "seed":7 & 狐"""
HOSTILE_NAME = "<img src=x onerror=alert(1)> & 100%#?'狐"

DESKTOP = {"viewport": {"width": 1360, "height": 900}}
PHONE = {"viewport": {"width": 375, "height": 740}, "is_mobile": True, "has_touch": True}

expect.set_options(timeout=TIMEOUT * 1000)

REPORT_VIOLATIONS = """
addEventListener("securitypolicyviolation", (event) => console.error(`${event.violatedDirective}: ${event.sample}`))
"""

DROP = """([name, bytes, type]) => {
  const dataTransfer = new DataTransfer();
  dataTransfer.items.add(new File([new Uint8Array(bytes)], name, {type}));
  document.querySelector("h1").dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true, cancelable: true}));
}"""

# Chromium itself logs each request that fails, however the page takes it.
FAILED_REQUEST = re.compile(r"Failed to load resource: (?:the server responded with a status of (\d+)|(net)::)")


class Studio:
    """One browser profile, whose tabs share their storage."""

    def __init__(self, browser, server, **options):
        self.server = server
        self.context = browser.new_context(**(DESKTOP | options), permissions=["microphone"])
        self.context.set_default_timeout(TIMEOUT * 1000)
        self.context.add_init_script(REPORT_VIOLATIONS)
        self.complaints = []
        self.expected = set()
        self.context.on("console", self._logged)
        self.context.on("weberror", lambda error: self.complaints.append(str(error.error)))
        self.context.on("dialog", lambda dialog: (self.complaints.append(dialog.message), dialog.dismiss()))
        self.context.on("request", self._requested)

    def _logged(self, message):
        if message.type not in ("error", "warning"):
            return
        failed = FAILED_REQUEST.match(message.text)
        if failed and (failed[1] or failed[2]) in self.expected:
            return
        if failed and failed[1] == "404" and "/preview" in message.location["url"]:
            return  # A tiny model's job can end between the news of its preview and the request for it.
        self.complaints.append(f"{message.text} ({message.location['url']})")

    def _requested(self, request):
        if not request.url.removeprefix("blob:").startswith((self.server.url, "data:")):
            self.complaints.append(f"It asked for {request.url}")

    def expects(self, *failures):
        """Lets requests fail with these statuses, or with "net" for no answer."""
        self.expected |= set(map(str, failures))

    def open(self, screen="") -> Page:
        page = self.context.new_page()
        page.goto(f"{self.server.url}/#/{screen}" if screen else self.server.url)
        return page

    def __enter__(self):
        return self

    def __exit__(self, *_):
        complaints = list(self.complaints)
        self.context.close()
        assert not complaints, complaints

    def queued_by(self, control, count=1):
        """Clicks, and gives the jobs that the server gains, oldest first."""
        newest = self.server.get("/v1/jobs", limit=1)["first_id"]

        def gained():
            control.page.wait_for_timeout(10)  # Playwright handles the page's events only during its own calls.
            jobs = self.server.get("/v1/jobs", order="asc", **({"after": newest} if newest else {}))["data"]
            return len(jobs) >= count and jobs

        expect(control).not_to_have_attribute("aria-busy", "true")
        control.click()
        return wait_until(gained)

    def made_by(self, control):
        """Clicks, and gives the job that this queues once it has succeeded."""
        [job] = self.queued_by(control)
        return self.server.finish(job)


def button(scope, name):
    return scope.get_by_role("button", name=name, exact=True)


def control(scope, label):
    return scope.get_by_label(label, exact=True).filter(visible=True)


def field(scope, name):
    """A control with its label, hint and error, by its field in a request."""
    return scope.locator(f"[data-field={name}]")


def choose(scope, name):
    scope.get_by_role("radio", name=name, exact=True).check()


def unfold(scope, title):
    scope.locator("summary", has_text=title).click()


def attach(scope, name, *files):
    """Returns once they are uploaded."""
    field(scope, name).locator("input[type=file]").set_input_files(files)
    expect(field(scope, name).locator("li").filter(has_text=files[-1].name).get_by_label("Remove")).to_be_visible()


def drop_on_page(page, file, media_type):
    page.evaluate(DROP, [file.name, list(file.read_bytes()), media_type])


def make_it_tiny(page):
    choose(page, "Exact")
    control(page, "Width × height").fill("128 × 64")


def plan(page):
    return page.get_by_role("region", name="Plan")


def row_of(page, job):
    return page.locator(f"[data-job={job['id']}]")


def go(page, screen):
    page.get_by_role("navigation").get_by_role("link", name=screen).click()


def expect_picture(image):
    expect(image).to_have_js_property("complete", True)
    expect(image).not_to_have_js_property("naturalWidth", 0)


def downloaded_by(link):
    with link.page.expect_download() as download:
        link.click()
    return download.value
