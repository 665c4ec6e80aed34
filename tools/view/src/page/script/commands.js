// What the keys and the buttons do. A button names its key in `data-key`, so there is one table for both.

import { all, one, stepMenu } from "./dom.js";
import { toggleFolded, toggleMaximised } from "./frames.js";

/** @typedef {import("./explorer.js").Explorer} Explorer */
/** @typedef {import("./pane.js").Pane} Pane */
/** @typedef {(explorer: Explorer, pane: Pane, withShift: boolean) => void} Command */

const PAN_PIXELS = 80;
const PAGE_LINES = 15;
const ZOOM_FACTOR = 1.25;

/**
 * @param {number} x
 * @param {number} y
 * @returns {Command}
 */
function arrow(x, y) {
  return (_, pane, withShift) => {
    if (withShift) pane.pan({ x: x * PAN_PIXELS, y: y * PAN_PIXELS });
    else pane.moveCursor({ x, y });
  };
}

/**
 * @param {number} sign
 * @returns {Command}
 */
function page(sign) {
  return (_, pane) => {
    if (pane.cursor()?.closest(".line")) return pane.moveCursor({ x: 0, y: sign * PAGE_LINES });
    pane.content.focus();
    pane.pan({ x: 0, y: sign * pane.content.clientHeight * 0.8 });
  };
}

/**
 * Steps through the passes of the pane, or those of machine IR if it has none.
 * @param {number} step
 * @returns {Command}
 */
function stepVersion(step) {
  return (explorer, pane) => stepMenu(pane.versions() ?? explorer.mir.versions(), step);
}

/**
 * @param {number} step
 * @returns {Command}
 */
function stepChange(step) {
  return (explorer, pane) => {
    const change = (pane.versions() ? pane : explorer.mir).stepChange(step);
    if (change) explorer.select(change);
  };
}

/** @type {Command} */
function selectCursor(explorer, pane, withShift) {
  if (pane.cursor()) explorer.select(pane.cursor(), withShift);
  else pane.moveCursor({ x: 0, y: 1 });
}

/** @type {Command} */
function clear(explorer) {
  const [maximised] = all(document, ".maximised");
  if (explorer.selection.length === 0 && maximised) toggleMaximised(maximised);
  else explorer.select(null);
}

/**
 * @param {string} name
 * @returns {Command}
 */
function goTo(name) {
  return () => {
    const section = one(document, `#${name}`);
    if (section.hidden) return;
    if (document.querySelector(".maximised") && !section.matches(".maximised")) toggleMaximised(section);
    section.classList.remove("folded");
    one(section, ".content").focus();
  };
}

/**
 * Changes the room that a pane has, and brings the selection back into view.
 * @param {(section: HTMLElement) => void} toggle
 * @returns {Command}
 */
function resize(toggle) {
  return (explorer, pane) => {
    toggle(pane.section);
    explorer.fitLanes();
    for (const each of explorer.panes) each.reveal();
  };
}

const PANES = ["source", "ir", "dag", "mir", "assembly", "explanation", "intervals", "spills"];

/** @type {Record<string, Command | undefined>} */
export const COMMANDS = {
  ...Object.fromEntries(PANES.map((name, digit) => [digit, goTo(name)])),
  ArrowUp: arrow(0, -1),
  ArrowDown: arrow(0, 1),
  ArrowLeft: arrow(-1, 0),
  ArrowRight: arrow(1, 0),
  PageUp: page(-1),
  PageDown: page(1),
  Home: (_, pane) => pane.setCursor(pane.items()[0]),
  End: (_, pane) => pane.setCursor(pane.items().at(-1)),
  Enter: selectCursor,
  " ": selectCursor,
  Escape: clear,
  "[": stepVersion(-1),
  "]": stepVersion(1),
  p: stepChange(-1),
  n: stepChange(1),
  d: () => document.body.classList.toggle("without-old"),
  ",": (explorer) => stepMenu(explorer.dag.blocks, -1),
  ".": (explorer) => stepMenu(explorer.dag.blocks, 1),
  "+": (explorer) => explorer.dag.viewport.zoom(ZOOM_FACTOR),
  "=": (explorer) => explorer.dag.viewport.zoom(ZOOM_FACTOR),
  "-": (explorer) => explorer.dag.viewport.zoom(1 / ZOOM_FACTOR),
  w: (explorer) => {
    explorer.dag.viewport.toggleWhole();
    explorer.dag.keepInSight();
    explorer.dag.reveal();
  },
  m: resize(toggleMaximised),
  x: resize(toggleFolded),
  "/": () => /** @type {HTMLInputElement} */ (one(document, "#find")).select(),
  "?": () => /** @type {HTMLDialogElement} */ (one(document, "#legend")).showModal(),
};
