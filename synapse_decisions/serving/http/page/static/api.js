// Calls to the server that sent this page.

import { bearer } from "./credential.js";

const TITLES = {
  401: "This needs a key or a token",
  403: "This is not allowed",
  413: "That is too much text",
  422: "That cannot be used as it is",
  429: "The server is busy",
  504: "That took too long",
};

export class Problem extends Error {
  constructor(title, message, status = 0) {
    super(message);
    Object.assign(this, { title, status });
  }
}

/** A GET, or with a body a POST. It gives the reply's value, or a `Blob` if the reply is a file. */
export async function call(path, body, signal) {
  const headers = bearer() ? { authorization: `Bearer ${bearer()}` } : {};
  const post = body && {
    method: "POST",
    headers: { ...headers, "content-type": "application/json" },
    body: JSON.stringify(body),
  };
  const reply = await fetch(path, { headers, signal, ...post }).catch(() => {
    throw new Problem(
      "The server cannot be reached",
      "Check that `serve` is still running. What you typed is kept.",
    );
  });
  const isFile = reply.headers.get("content-type") === "application/octet-stream";
  const value = await (isFile ? reply.blob() : reply.json()).catch(() => null);
  if (reply.ok && value) return value;
  const message =
    value?.detail?.message ?? value?.detail?.[0]?.msg ?? `The reply (${reply.status}) cannot be read.`;
  throw new Problem(TITLES[reply.status] ?? "The server could not do that", message, reply.status);
}
