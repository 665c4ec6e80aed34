// Finds where an arrow key takes the keyboard's focus.

import { all, isShown } from "./dom.js";

/** @typedef {{ x: number, y: number }} Direction */

/**
 * In a listing, up and down go from line to line, and left and right through the names in a line.
 * @param {HTMLElement} content
 * @param {HTMLElement} from
 * @param {Direction} direction `y` is a number of lines.
 * @returns {HTMLElement | undefined}
 */
export function nextInListing(content, from, direction) {
  const line = /** @type {HTMLElement} */ (from.closest(".line"));
  if (direction.y === 0) {
    const stops = [line, ...all(line, "[data-k]")];
    return stops[stops.indexOf(from) + direction.x];
  }
  const lines = all(content, ".line[data-k]").filter(isShown);
  return lines[Math.max(0, Math.min(lines.indexOf(line) + direction.y, lines.length - 1))];
}

/**
 * In a drawing, the nearest item that way. One that is straight ahead beats one that is off to a side.
 * @param {HTMLElement[]} items
 * @param {HTMLElement} from
 * @param {Direction} direction
 * @returns {HTMLElement | undefined}
 */
export function nextInDrawing(items, from, direction) {
  const isVertical = direction.y !== 0;
  const sign = Math.sign(direction.x + direction.y);
  const spans = (/** @type {HTMLElement} */ item) => {
    // A row of the chart reaches across all lanes, and counts only with its caption.
    const { left, right, top, bottom } = (item.matches(".row") ? item.children[0] : item).getBoundingClientRect();
    return isVertical ? { along: top, low: left, high: right } : { along: left, low: top, high: bottom };
  };
  const here = spans(from);
  let best;
  let leastCost = Infinity;
  for (const item of items) {
    const there = spans(item);
    const ahead = (there.along - here.along) * sign;
    const aside = Math.max(0, there.low - here.high + 1, here.low - there.high + 1);
    const cost = ahead + (aside > 0 ? 200 + 2 * aside : 0) + Math.abs(there.low - here.low) / 1000;
    if (ahead > 1 && cost < leastCost) {
      best = item;
      leastCost = cost;
    }
  }
  return best;
}
