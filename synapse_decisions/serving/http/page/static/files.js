// Files in and out of the page: choosing or dropping one, and copying or downloading a text.

import { announce, fill, h, json } from "./dom.js";
import { button } from "./forms.js";

/** A file as the server takes it. One byte past the limit is enough for the server to refuse it. */
export function upload(file, limit) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onerror = () => reject(new Error("It cannot be opened. For a folder, choose the files in it."));
    reader.onload = () => resolve({ name: file.name, data: reader.result.split(",")[1] ?? "" });
    reader.readAsDataURL(file.slice(0, limit + 1));
  });
}

/** A control that looks like a button, and gives `take` the chosen files. */
export function chooser(label, take, attributes = {}) {
  const onchange = () => {
    take([...input.files]);
    input.value = "";
  };
  const input = h("input", { type: "file", class: "unseen", onchange, ...attributes });
  return h("label", { class: "button" }, input, label);
}

/** Gives `take` the files that are dropped on the element. Dropped text is left to the browser. */
export function dropZone(element, take) {
  const over = (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    element.classList.toggle("dropping", event.type === "dragover");
    if (event.type === "drop") take([...event.dataTransfer.files]);
  };
  for (const type of ["dragover", "dragleave", "drop"]) element.addEventListener(type, over);
  return element;
}

export function save(name, blob) {
  const href = URL.createObjectURL(blob);
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** Copies what `shown` holds. Where the browser forbids that, as on plain HTTP, it selects it instead. */
export function copyButton(shown, what) {
  const said = h("small");
  const copy = async () => {
    try {
      await navigator.clipboard.writeText(shown.textContent);
      fill(said, "Copied.");
    } catch {
      getSelection().selectAllChildren(shown);
      fill(said, "It is selected. Press Ctrl+C to copy it.");
    }
    announce(said.textContent);
    setTimeout(() => fill(said), 4000);
  };
  return [button("Copy", copy, { class: "chip", "aria-label": `Copy ${what}` }), said];
}

/** A value as JSON, with Copy and Download. `show` replaces the value. */
export function jsonFile(name, value) {
  const shown = json(value);
  const download = () => save(name, new Blob([shown.textContent, "\n"], { type: "application/json" }));
  const downloader = button("Download", download, { class: "chip", "aria-label": `Download ${name}` });
  return {
    element: h(
      "div",
      { class: "stack tight" },
      h("div", { class: "row" }, downloader, copyButton(shown, name)),
      shown,
    ),
    show: (changed) => fill(shown, json(changed).textContent),
  };
}
