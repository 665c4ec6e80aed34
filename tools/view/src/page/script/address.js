// Keeps what is shown and selected in the page's address, so that a link or the Back button restores it.

/** @returns {Record<string, string | undefined>} */
export function readAddress() {
  return Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
}

/**
 * @param {Record<string, string>} state
 * @param {boolean} isNewEntry Whether Back should return to the state before.
 */
export function writeAddress(state, isNewEntry) {
  const hash = `#${new URLSearchParams(Object.entries(state).filter(([, value]) => value !== ""))}`;
  if (hash === location.hash) return;
  try {
    if (isNewEntry) history.pushState(null, "", hash);
    else history.replaceState(null, "", hash);
  } catch (error) {
    // Some browsers refuse when a key that is held down changes the address too often.
    if (!(error instanceof DOMException)) throw error;
  }
}
