// Values as words.

export const count = (number) => number.toLocaleString("en");
export const plural = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
export const words = (name) => name.replaceAll("_", " ");
export const text = (value) => (typeof value === "string" ? value : JSON.stringify(value));
export const moment = (iso) =>
  new Date(iso).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });

/** A text that changes whenever the value does. A file's text may be long, so its hash stands for it. */
export const fingerprint = (value) => JSON.stringify(value, (key, part) => part?.sha256 ?? part);
