// The bearer: the token from the link that `serve` printed, or a pasted key. It lasts as long as the tab.

const NAME = "synapse-decisions.bearer";
const SENDABLE = /^[!-~]+$/;
export const changes = new EventTarget();

export function bearer() {
  return sessionStorage.getItem(NAME);
}

/** Takes a key, a token or the whole link, and says whether a header could carry it. */
export function remember(pasted) {
  const secret = pasted.trim().replace(/^.*#token=/, "");
  if (!SENDABLE.test(secret)) return false;
  sessionStorage.setItem(NAME, secret);
  changes.dispatchEvent(new Event("change"));
  return true;
}

/** `view` is the part of the address to go back to, when a new link is pasted into an open tab. */
export function takeTokenFromAddress(view = "") {
  const { hash, pathname } = location;
  if (!hash.startsWith("#token=")) return;
  history.replaceState(null, "", pathname + view);
  remember(hash);
}
