// The room that each pane gets: folding, maximising, and dragging the borders between them.

import { all } from "./dom.js";

const LEAST_SIZE = 60;

/** @param {HTMLElement} section */
export function toggleFolded(section) {
  section.classList.remove("maximised");
  section.classList.toggle("folded");
}

/** @param {HTMLElement} section */
export function toggleMaximised(section) {
  for (const other of all(document, ".maximised")) {
    if (other !== section) other.classList.remove("maximised");
  }
  section.classList.remove("folded");
  section.classList.toggle("maximised");
}

/** Lets each border be dragged, which shares the room of its two neighbours anew. */
export function enableBorders() {
  for (const border of all(document, ".border")) {
    border.addEventListener("pointerdown", (event) => border.setPointerCapture(event.pointerId));
    border.addEventListener("pointermove", (event) => {
      if (border.hasPointerCapture(event.pointerId)) dragBorder(border, event);
    });
  }
}

/**
 * @param {HTMLElement} border
 * @param {PointerEvent} event
 */
function dragBorder(border, event) {
  const before = border.previousElementSibling;
  const after = border.nextElementSibling;
  if (!(before instanceof HTMLElement && after instanceof HTMLElement)) return;
  const first = before.getBoundingClientRect();
  const second = after.getBoundingClientRect();
  const isBetweenRows = before.classList.contains("tier");
  const room = isBetweenRows ? first.height + second.height : first.width + second.width;
  const wanted = isBetweenRows ? event.clientY - first.top : event.clientX - first.left;
  const part = Math.max(LEAST_SIZE, Math.min(wanted, room - LEAST_SIZE)) / room;
  const shares = Number(getComputedStyle(before).flexGrow) + Number(getComputedStyle(after).flexGrow);
  before.style.setProperty("--share", String(shares * part));
  after.style.setProperty("--share", String(shares * (1 - part)));
}
