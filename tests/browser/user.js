// Works the explorer's page as a user does, through its elements and events alone, and reports what
// failed to `suite/tools/explorer.rs`.

/** @type {string[]} */
const failures = [];
let checks = 0;

/**
 * @param {unknown} holds
 * @param {string} what
 */
export function check(holds, what) {
  checks += 1;
  if (!holds) failures.push(what);
}

/**
 * @param {unknown} found
 * @param {unknown} wanted
 * @param {string} what
 */
export function same(found, wanted, what) {
  const [left, right] = [found, wanted].map((it) => JSON.stringify(it));
  check(left === right, `${what}: ${left} is not ${right}`);
}

/**
 * Runs each test, and then replaces the page with the outcome.
 * @param {(() => void)[]} tests
 */
export function run(...tests) {
  for (const test of tests) {
    try {
      test();
    } catch (error) {
      failures.push(`${test.name}: ${error instanceof Error ? error.stack : error}`);
    }
  }
  const report = [`${checks} checks, ${failures.length} failed`, ...failures.slice(0, 200)];
  document.documentElement.replaceChildren(`\n${report.join("\n")}\n`);
}

addEventListener("error", (event) => failures.push(`the page threw ${event.message}`));

/**
 * @param {string} selector
 * @param {ParentNode} parent
 * @returns {HTMLElement[]}
 */
export function all(selector, parent = document) {
  return Array.from(parent.querySelectorAll(selector));
}

/**
 * An element's text on one line, without line numbers, bytes and other remarks.
 * @param {Element} element
 */
export function text(element) {
  const isRemark = (/** @type {Node} */ node) => node instanceof Element && node.matches(".line > :is(i, em)");
  const parts = Array.from(element.childNodes, (node) => (isRemark(node) ? "" : node.textContent));
  const separator = element.matches(".node") ? " " : "";
  return parts.join(separator).trim().replace(/\s+/g, " ");
}

/** @param {string} selector */
export function texts(selector) {
  return all(selector).map(text);
}

/**
 * @param {string} selector
 * @param {string} part
 */
export function find(selector, part = "") {
  const found = all(selector).find((element) => text(element).includes(part));
  if (!found) throw new Error(`there is no ${selector} with "${part}"`);
  return found;
}

/**
 * @param {Element} element
 * @param {MouseEventInit} keys
 */
export function click(element, keys = {}) {
  element.dispatchEvent(new MouseEvent("click", { bubbles: true, ...keys }));
}

/** @param {string[]} keys Each may start with `Shift+`. */
export function press(...keys) {
  for (const key of keys) {
    const init = { key: key.replace("Shift+", ""), shiftKey: key.startsWith("Shift+"), bubbles: true };
    document.activeElement?.dispatchEvent(new KeyboardEvent("keydown", init));
  }
}

/** @param {string} selector */
export function menu(selector) {
  return /** @type {HTMLSelectElement} */ (find(selector));
}

/** @param {string} selector */
export function chosen(selector) {
  return menu(selector).selectedOptions[0].text;
}

/**
 * Chooses the option that has this text or this value.
 * @param {string} selector
 * @param {string} name
 */
export function choose(selector, name) {
  const select = menu(selector);
  const option = Array.from(select.options).find((it) => !it.disabled && [it.text, it.value].includes(name));
  if (!option) throw new Error(`${selector} does not offer ${name}`);
  if (option.selected) return;
  option.selected = true;
  select.dispatchEvent(new Event("change"));
}

export function explanation() {
  return text(find("#explanation .content"));
}

/**
 * Whether an element can be seen in its pane, and that pane in the window.
 * @param {Element} element
 */
export function isInSight(element) {
  const frame = /** @type {Element} */ (element.closest(".content")).getBoundingClientRect();
  const place = element.getBoundingClientRect();
  const overlaps = place.left < frame.right && place.right > frame.left && place.top < frame.bottom && place.bottom > frame.top;
  return overlaps && frame.right <= innerWidth + 1 && frame.bottom <= innerHeight + 1;
}

/**
 * The name of the lane in which a bar or a mark is drawn.
 * @param {Element} element
 */
export function laneOf(element) {
  const { left, right } = element.getBoundingClientRect();
  const lane = all(".lanes > span").find((it) => it.getBoundingClientRect().right > (left + right) / 2);
  return lane?.textContent;
}

/**
 * The number of the block in whose rows of the chart an element starts.
 * @param {Element} element
 */
export function blockOf(element) {
  const { top, bottom } = element.getBoundingClientRect();
  const y = element.matches(".move") ? (top + bottom) / 2 : top;
  const label = all(".row.label").findLast((row) => row.getBoundingClientRect().top <= y + 1);
  return label?.textContent.split(":")[0];
}

/** @param {string} name A file beside the page. */
export function read(name) {
  const request = new XMLHttpRequest();
  request.open("GET", name, false);
  request.overrideMimeType("text/plain");
  request.send();
  return request.responseText;
}
