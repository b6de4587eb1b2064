import { get } from "../api/client.js";
import { discard, trash } from "../api/trash.js";
import { route } from "../shell/route.js";
import { actions, section } from "../ui/blocks.js";
import { button } from "../ui/button.js";
import { h, setText } from "../ui/dom.js";
import { dotted, fileSize, moment } from "../ui/format.js";
import { keyedList } from "../ui/keyed-list.js";

/** @typedef {import("../api/types.js").Upload} Upload */

const PAGE = 10;

/** @param {{id: string}} upload */
const pathOf = ({ id }) => `/v1/files/${id}`;

/** The files that were given to the server, which it keeps until they are deleted. */
export function uploadsSection() {
  /** @type {Upload[]} */
  let uploads = [];
  const list = h("ul", { class: "rows" });
  const showRows = keyedList(list, (/** @type {Upload} */ upload) => {
    const { filename, bytes, created_at: created } = upload;
    const remove = () => discard(pathOf(upload), filename);
    const about = h(
      "div",
      { class: "about" },
      h("bdi", { class: "line" }, filename),
      h("small", {}, dotted(fileSize(bytes), moment(created))),
    );
    return {
      element: h("li", {}, about, button(`Delete ${filename}`, remove, { icon: "trash", look: "quiet", bare: true })),
    };
  });
  const remark = h("p", { class: "muted" });
  const show = () => {
    showRows(uploads.filter((upload) => !trash.value.has(pathOf(upload))));
    setText(remark, uploads.length ? "Retry, reuse and comparison need the files that a job was given." : "None.");
  };

  /** @param {Upload[]} earlier */
  async function load(earlier) {
    /** @type {import("../api/types.js").Page<Upload>} */
    const page = await get("/v1/files", { limit: PAGE, after: earlier.at(-1)?.id });
    uploads = [...earlier, ...page.data];
    more.hidden = !page.has_more;
    show();
  }
  const more = button("Show more", () => load(uploads));
  more.hidden = true;

  route.watch((path) => path === "settings" && load([]).catch(() => setText(remark, "They cannot be listed now.")));
  trash.listen(show);
  return section("Uploads", remark, list, actions(more));
}
