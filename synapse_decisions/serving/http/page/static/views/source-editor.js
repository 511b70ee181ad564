// The sources of a check: any number of pasted chunks, and files that the server turns into text.

import { call } from "../api.js";
import { MAX_DOCUMENT_BYTES } from "../constants.js";
import { announce, fill, h } from "../dom.js";
import { chooser, upload } from "../files.js";
import { plural } from "../format.js";
import { button, field, textArea } from "../forms.js";

let filesAdded = 0;
const LARGE = 1_000_000;
const nameOf = (index) => `Source ${index + 1}`;

/** A file is `{name, waiting}`, and once it has been read, also has its `source` or why it is `unread`. */
export function sourceEditor() {
  const [pasted, listed] = [h("div", { class: "stack" }), h("ul", { class: "files", "aria-label": "Files" })];
  const adder = button("Add a source", () =>
    showChunks([...chunks(), ""])
      .at(-1)
      .focus(),
  );
  const chunks = () => [...pasted.querySelectorAll("textarea")].map(({ value }) => value);
  let files = [];
  let reading = Promise.resolve();

  function lack() {
    if (chunks().some((text) => text.trim()) || files.some((file) => file.source || file.waiting))
      return null;
    return files.length
      ? "No file has text that can be read. Add another, or paste one."
      : "Paste a source, or choose a file.";
  }

  function showChunks(texts) {
    const areas = texts.map((text) =>
      Object.assign(textArea(texts.length > 1 ? 3 : 7, { dir: "auto" }), { value: text }),
    );
    const remove = (index) => {
      showChunks(chunks().toSpliced(index, 1));
      adder.focus();
    };
    const chunk = (area, index) =>
      h(
        "div",
        { class: "chunk" },
        field(texts.length > 1 ? nameOf(index) : "Source", area, null, !index && lack),
        texts.length > 1 &&
          button("Remove", () => remove(index), {
            class: "quiet",
            "aria-label": `Remove source ${index + 1}`,
          }),
      );
    areas[0].placeholder = "A passage or a whole document. You can also drop files here.";
    fill(pasted, areas.map(chunk));
    return areas;
  }

  function showFiles(shown = files) {
    files = shown;
    const remove = (file) => {
      showFiles(files.filter((other) => other !== file));
      adder.focus();
    };
    const item = (file) =>
      h(
        "li",
        { class: "row spread" },
        h("span", {}, file.name, " ", h("small", { class: file.unread && "fault" }, stateOf(file))),
        button("Remove", () => remove(file), { class: "quiet", "aria-label": `Remove ${file.name}` }),
      );
    fill(listed, files.map(item));
  }

  /** Files are read one at a time, so that a large drop does not fill the server. */
  function add(chosen) {
    for (const file of chosen) {
      // Two states of the form are compared as JSON, in which a file is the same before and after it is read.
      const number = ++filesAdded;
      const entry = { name: unusedName(file.name), waiting: true, toJSON: () => number };
      files = [...files, entry];
      reading = reading.then(async () => {
        const read = await upload(file, MAX_DOCUMENT_BYTES)
          .then((body) => call("page/document", body))
          .catch((error) => ({ unread: error.message }));
        const source = read.source && { ...read.source, id: entry.name };
        Object.assign(entry, { source, unread: read.unread, waiting: false });
        announce(`${entry.name}: ${stateOf(entry)}`);
        showFiles();
      });
    }
    showFiles();
    pasted.querySelector("textarea").dispatchEvent(new Event("input", { bubbles: true }));
  }

  function unusedName(name, copy = 1) {
    const tried = copy > 1 ? `${name} (${copy})` : name;
    const isTaken = files.some((file) => file.name === tried) || /^Source \d+$/.test(tried);
    return isTaken ? unusedName(name, copy + 1) : tried;
  }

  showChunks([""]);
  const actions = h("div", { class: "row" }, adder, chooser("Choose files", add, { multiple: true }));
  return {
    element: h("div", { class: "stack tight" }, pasted, listed, actions),
    add,
    /** Resolves once every file has been read. */
    settled: () => reading,
    read: () => ({ chunks: chunks(), files }),
    write(content) {
      showChunks(content.chunks);
      showFiles(content.files ?? []);
    },
  };
}

/** Every source with its name, and the files that could not be read whole. */
export function gather(chunks, files) {
  return {
    sources: [
      ...chunks.map((text, index) => ({ id: nameOf(index), text })),
      ...files.flatMap((file) => file.source ?? []),
    ],
    unread: files.filter((file) => file.unread).map((file) => ({ source: file.name, detail: file.unread })),
  };
}

function stateOf({ waiting, source, unread }) {
  if (waiting) return "Reading…";
  if (unread) return `${source ? "Read in part" : "Not read"}. ${unread}`;
  if (!source) return "Skipped: it shows no text.";
  const slow = source.text.length > LARGE ? ". So much text may take minutes to search the first time." : "";
  const size = source.pages.length
    ? plural(source.pages.length, "page")
    : plural(source.text.length, "character");
  return size + slow;
}
