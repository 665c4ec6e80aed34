// One pane: it shows a record, lights what is selected, and brings that into view.

import { nextInDrawing, nextInListing } from "./cursor.js";
import { all, distanceToSight, isShown, one, words } from "./dom.js";

/** @typedef {import("./records.js").Card} Card */
/** @typedef {import("./records.js").Records} Records */
/** @typedef {import("./cursor.js").Direction} Direction */

const COLOURS = 4;
const LIGHTS = ["lit", "own", "read", ...Array.from({ length: COLOURS }, (_, colour) => `colour${colour}`)];

/** What is worth bringing into view, the best first. */
const TARGETS = [
  ".bar.own, .node.own, .line.own:not(.old)",
  ".move.own",
  ".bar.lit, .node.lit, .line.lit:not(.old)",
  ".line.lit, .row.lit",
  ".line.read, .row.read",
];

/** Elements by the keys in one of their attributes. */
class Index {
  /**
   * @param {HTMLElement} content
   * @param {string} attribute
   */
  constructor(content, attribute) {
    /** @type {Map<string, HTMLElement[]>} */
    this.byKey = new Map();
    for (const element of all(content, `[${attribute}]`)) {
      for (const key of words(element.getAttribute(attribute) ?? "")) {
        const known = this.byKey.get(key);
        if (known) known.push(element);
        else this.byKey.set(key, [element]);
      }
    }
  }

  /** @param {string[]} keys */
  find(keys) {
    return keys.flatMap((key) => this.byKey.get(key) ?? []);
  }
}

export class Pane {
  /** @param {string} name The id of its section, and the name of its record. */
  constructor(name) {
    this.name = name;
    this.section = one(document, `#${name}`);
    this.content = one(this.section, ".content");
    this.keys = new Index(this.content, "data-k");
    this.tags = this.keys;
    this.reads = this.keys;
    /** @type {HTMLElement[]} */
    this.painted = [];
    /** @type {HTMLElement[]} What the last of the selected things lights. */
    this.latest = [];
  }

  /**
   * Starts a function. A pane for which it has nothing is hidden.
   * @param {Records} records
   */
  load(records) {
    this.section.hidden = records.html(this.name) === "";
    this.fill(records.html(this.name));
    this.content.scrollTo(0, 0);
  }

  /** @param {string} html */
  fill(html) {
    if (this.content.contains(document.activeElement)) this.content.focus();
    this.content.innerHTML = html;
    this.keys = new Index(this.content, "data-k");
    this.tags = new Index(this.content, "data-v");
    this.reads = new Index(this.content, "data-u");
    this.painted = [];
    this.latest = [];
  }

  /** @param {Card[]} cards */
  paint(cards) {
    for (const element of this.painted) element.classList.remove(...LIGHTS);
    this.painted = [];
    this.latest = [];
    cards.forEach((card, index) => {
      const lit = [...this.keys.find([...card.follows, ...card.own]), ...this.tags.find(card.follows)];
      const read = [...this.reads.find([card.key]), ...this.keys.find(card.reads)];
      for (const element of lit) element.classList.add("lit");
      for (const element of read) element.classList.add("read");
      for (const element of this.keys.find(card.own)) element.classList.add("own");
      this.latest = [...lit, ...read];
      for (const element of this.latest) element.classList.add(`colour${index % COLOURS}`);
      this.painted = this.painted.concat(this.latest);
    });
  }

  /** Brings what the last selection lights into view, unless some of it is. */
  reveal() {
    const shown = this.latest.filter(isShown);
    const ranks = TARGETS.map((selector) => shown.filter((element) => element.matches(selector)));
    const best = ranks.find((elements) => elements.length > 0);
    if (!best || best.some((element) => this.isInSight(element))) return;
    const first = best.reduce((a, b) => (a.compareDocumentPosition(b) === Node.DOCUMENT_POSITION_PRECEDING ? b : a));
    this.bringIntoView(first);
  }

  /**
   * How far the content must move for `element` to be in sight.
   * @param {HTMLElement} element
   * @returns {Direction}
   */
  distanceTo(element) {
    const frame = this.content.getBoundingClientRect();
    const place = element.getBoundingClientRect();
    // The chart's headings stay in place, and hide what is under them.
    const corner = this.content.querySelector(".lanes");
    const top = frame.top + (corner?.clientHeight ?? 0);
    const left = frame.left + (corner ? parseFloat(getComputedStyle(corner).paddingLeft) : 0);
    const isWide = element.matches(".line, .row");
    return {
      x: isWide ? 0 : distanceToSight(place.left, place.right, left, frame.left + this.content.clientWidth),
      y: distanceToSight(place.top, place.bottom, top, frame.top + this.content.clientHeight),
    };
  }

  /**
   * Whether the band of an element, if it has one, is within `margin` pixels of the frame.
   * Asking where the element itself is would lay out that band.
   * @param {HTMLElement} element
   * @param {number} margin
   */
  isNear(element, margin) {
    const band = element.closest(".band")?.getBoundingClientRect();
    const frame = this.content.getBoundingClientRect();
    return !band || (band.bottom + margin > frame.top && band.top - margin < frame.bottom);
  }

  /** @param {HTMLElement} element */
  isInSight(element) {
    if (!this.isNear(element, 0)) return false;
    const { x, y } = this.distanceTo(element);
    return x === 0 && y === 0;
  }

  /** @param {HTMLElement} element */
  bringIntoView(element) {
    this.pan(this.distanceTo(element));
  }

  /** @param {Direction} distance */
  pan({ x, y }) {
    this.content.scrollBy(x, y);
  }

  /** The item that has the keyboard's focus. */
  cursor() {
    const focused = /** @type {HTMLElement | null} */ (document.activeElement);
    return focused !== this.content && this.content.contains(focused) ? focused : null;
  }

  /** @param {HTMLElement | undefined} item */
  setCursor(item) {
    if (!item) return;
    item.tabIndex = -1;
    item.focus({ preventScroll: true });
    if (item.matches(".line")) this.content.scrollLeft = 0;
    this.bringIntoView(item);
  }

  /** What the cursor can stand on, apart from the names in a line. */
  items() {
    const items = all(this.content, ":is([data-k], [data-turn]):not(.line *)");
    return items.filter(isShown);
  }

  /**
   * Moves the cursor. Without one, it starts at what is lit, or else at the first item in sight.
   * @param {Direction} direction
   */
  moveCursor(direction) {
    const from = this.cursor();
    if (from?.closest(".line")) {
      this.setCursor(nextInListing(this.content, from, direction));
    } else if (from) {
      this.bringIntoView(from);
      const near = this.items().filter((item) => this.isNear(item, this.content.clientHeight));
      this.setCursor(nextInDrawing(near, from, direction));
    } else {
      const items = this.items();
      const inSight = items.filter((item) => this.isInSight(item));
      const lit = inSight.find((item) => item.matches(".own")) ?? inSight.find((item) => item.matches(".lit"));
      this.setCursor(lit ?? inSight[0] ?? items[0]);
    }
  }

  /**
   * Puts the cursor on the next change that the pass or the phase has made, and gives that.
   * @param {number} step
   */
  stepChange(step) {
    const changes = all(this.content, ".change").filter(isShown);
    const from = this.cursor() ?? changes.find((change) => change.matches(".own"));
    const side = step > 0 ? Node.DOCUMENT_POSITION_FOLLOWING : Node.DOCUMENT_POSITION_PRECEDING;
    const inOrder = step > 0 ? changes : changes.toReversed();
    const next = inOrder.find((change) => from && from.compareDocumentPosition(change) === side) ?? inOrder[0];
    this.setCursor(next);
    return next;
  }

  /** Says how many changes there are, and which of them is selected. */
  countChanges() {
    const counter = this.section.querySelector("output");
    if (!counter) return;
    const changes = all(this.content, ".change");
    const position = changes.findIndex((change) => change.classList.contains("own")) + 1;
    counter.textContent = position > 0 ? `${position} of ${changes.length}` : String(changes.length);
    one(this.section, ".changes").hidden = changes.length === 0;
  }

  /** @returns {HTMLSelectElement | undefined} The menu of its passes or stages. */
  versions() {
    return undefined;
  }
}
