// Small helpers for the document.

/**
 * @param {ParentNode} parent
 * @param {string} selector
 * @returns {HTMLElement[]}
 */
export function all(parent, selector) {
  return Array.from(parent.querySelectorAll(selector));
}

/**
 * An element that the page is known to have.
 * @param {ParentNode} parent
 * @param {string} selector
 * @returns {HTMLElement}
 */
export function one(parent, selector) {
  const found = parent.querySelector(selector);
  if (!found) throw new Error(`the page has no ${selector}`);
  return /** @type {HTMLElement} */ (found);
}

/**
 * @param {ParentNode} parent
 * @param {string} selector
 */
export function menu(parent, selector) {
  return /** @type {HTMLSelectElement} */ (one(parent, selector));
}

/**
 * The nearest element around an event's target that matches.
 * @param {Event} event
 * @param {string} selector
 * @returns {HTMLElement | null}
 */
export function around(event, selector) {
  return event.target instanceof Element ? event.target.closest(selector) : null;
}

/**
 * Whether an element is displayed, found without laying out its band.
 * @param {HTMLElement} element
 */
export function isShown(element) {
  return !(element.closest(".old") && document.body.matches(".without-old"));
}

/** @param {string | undefined} list */
export function words(list) {
  return list ? list.split(" ") : [];
}

/**
 * Chooses the next option of a menu that can be chosen, as its user would.
 * @param {HTMLSelectElement} select
 * @param {number} step
 */
export function stepMenu(select, step) {
  let index = select.selectedIndex + step;
  while (select.options[index]?.disabled) index += step;
  if (!select.options[index]) return;
  select.selectedIndex = index;
  select.dispatchEvent(new Event("change"));
}

/**
 * How far a span must move back to be in sight between `low` and `high`. One that is out of sight
 * goes to a third of the way. A long one counts as in sight if a good part of it is.
 * @param {number} start
 * @param {number} end
 * @param {number} low
 * @param {number} high
 */
export function distanceToSight(start, end, low, high) {
  const seen = Math.min(end, high) - Math.max(start, low);
  if (seen >= Math.min(end - start, (high - low) / 2) - 1) return 0;
  return start - low - Math.max(0, high - low - (end - start)) / 3;
}
