import { isBook } from "../api/job-words.js";
import { missingModelNotice } from "../form/model-field.js";
import { recentJobs } from "../queue/recent-jobs.js";
import { route } from "../shell/route.js";
import { screen, section } from "../ui/blocks.js";
import { fill, h } from "../ui/dom.js";
import { icon } from "../ui/icon.js";
import { bookForm } from "./book-form.js";
import { bookView } from "./book-view.js";

/** The form at "books", and a job's lines at "books/ID". */
export function booksScreen() {
  const latest = section("Latest", recentJobs(isBook, "Books appear here as they are made, and stay in the Library."));
  const start = h("div", { class: "composer" }, bookForm(), h("div", { class: "stage" }, latest));
  const view = bookView();
  const back = h("a", { class: "button", href: "#/books" }, icon("plus"), "New book");
  const content = h("div");
  route.watch((path) => {
    const [name, id] = path.split("/");
    view.show(name === "books" ? id : undefined);
    if (name !== "books") return;
    back.hidden = !id;
    const wanted = id ? view.element : start;
    if (content.firstChild !== wanted) fill(content, wanted);
  });
  const subtitle = "Long texts and scripts, made and checked line by line.";
  return screen("Books", subtitle, back, missingModelNotice("speech"), content);
}
