// Starts the page, and passes the user's clicks and keys on.

import { COMMANDS } from "./commands.js";
import { around, one } from "./dom.js";
import { Explorer } from "./explorer.js";
import { enableBorders } from "./frames.js";

/** The keys that a menu or a button has its own use for. */
const CONTROL_KEYS = /^(Arrow|Page|Home|End|Enter| )/;

const app = new Explorer();
const finder = /** @type {HTMLInputElement} */ (one(document, "#find"));

/** @param {MouseEvent} event */
function onClick(event) {
  const pane = app.paneOf(around(event, "section"));
  const key = around(event, "[data-key]")?.dataset.key;
  if (key) return COMMANDS[key]?.(app, pane ?? app.ir, false);
  if (!pane || !around(event, ".content")) return;
  // The click that ends a drag over some text selects only that text.
  if (!event.shiftKey && getSelection()?.type === "Range") return;
  const item = around(event, "[data-k], [data-turn]");
  if (item) {
    item.tabIndex = -1;
    item.focus({ preventScroll: true });
  }
  if (item || pane !== app.explanation) app.select(item, event.shiftKey);
}

/** @param {KeyboardEvent} event */
function onKey(event) {
  const command = COMMANDS[event.key];
  const isShortcut = (event.ctrlKey || event.metaKey || event.altKey) && !event.getModifierState("AltGraph");
  if (!command || isShortcut || around(event, "dialog, input")) return;
  if (around(event, "select, button") && CONTROL_KEYS.test(event.key)) return;
  event.preventDefault();
  command(app, app.paneOf(around(event, "section")) ?? app.ir, event.shiftKey);
}

/** @param {KeyboardEvent} event */
function onFinderKey(event) {
  if (event.key === "Enter") finder.ariaInvalid = String(!app.find(finder.value.trim()));
  if (event.key === "Escape") app.ir.content.focus();
}

document.addEventListener("click", onClick);
document.addEventListener("keydown", onKey);
document.addEventListener("mousedown", (event) => {
  // Otherwise a shift-click would select text as well.
  if (event.shiftKey && around(event, ".content")) event.preventDefault();
});
finder.addEventListener("keydown", onFinderKey);
addEventListener("popstate", () => app.restore());
new ResizeObserver(() => app.fitLanes()).observe(app.intervals.content);
enableBorders();
one(document, "h1").textContent = document.title;
one(document, "body > header").after(...document.querySelectorAll("#failure"));
app.restore();
