// @ts-check
// The behaviour of the explorer's page: folding columns, moving around a DAG, following a value.
"use strict";

const COLOURS = 4;
/** The least scale at which the text of a DAG can be read. */
const LEGIBLE = 0.7;

/**
 * @param {ParentNode} parent
 * @param {string} selector
 * @returns {HTMLElement[]}
 */
function all(parent, selector) {
  return Array.from(parent.querySelectorAll(selector));
}

/** The DAG column of one function, which shows one block at one stage. */
class DagColumn {
  /**
   * @param {HTMLElement} section
   * @param {() => void} onShow
   */
  constructor(section, onShow) {
    this.section = section;
    this.onShow = onShow;
    this.blocks = /** @type {HTMLSelectElement} */ (section.querySelector("select"));
    this.buttons = /** @type {HTMLButtonElement[]} */ (all(section, "nav button"));
    this.canvas = all(section, ".canvas")[0];
    this.stage = this.buttons.length - 1;
    this.dragged = false;
    this.blocks.addEventListener("change", () => this.show());
    this.buttons.forEach((button, stage) =>
      button.addEventListener("click", () => {
        this.stage = stage;
        this.show();
      }),
    );
    this.canvas.addEventListener("wheel", (event) => this.zoom(event), { passive: false });
    this.canvas.addEventListener("pointerdown", () => (this.dragged = false));
    this.canvas.addEventListener("pointermove", (event) => this.pan(event));
    this.canvas.addEventListener("dblclick", () => this.show());
  }

  show() {
    const selector = `template[data-dag="${this.blocks.selectedIndex}"]`;
    const pictures = /** @type {HTMLTemplateElement[]} */ (all(this.section, selector));
    const stage = Math.min(this.stage, pictures.length - 1);
    const changed = pictures.map((picture) => picture.content.hasChildNodes());
    this.buttons.forEach((button, index) => {
      button.disabled = index >= pictures.length;
      button.classList.toggle("same", !changed[index]);
      button.setAttribute("aria-pressed", String(index === stage));
    });
    // A stage that changed nothing has no picture of its own, and no new node.
    this.canvas.replaceChildren(pictures[changed.lastIndexOf(true, stage)].content.cloneNode(true));
    if (!changed[stage]) all(this.canvas, ".new").forEach((node) => node.classList.remove("new"));
    this.fit();
    this.onShow();
  }

  /** Keeps a small graph at its natural size. */
  fit() {
    const box = this.viewBox();
    const width = Math.max(box.width, this.canvas.clientWidth);
    box.x -= (width - box.width) / 2;
    box.width = width;
  }

  /** @returns {DOMRect} */
  viewBox() {
    return /** @type {SVGSVGElement} */ (this.canvas.firstChild).viewBox.baseVal;
  }

  /** @returns {DOMMatrix} From the screen to the picture. */
  toPicture() {
    const svg = /** @type {SVGSVGElement} */ (this.canvas.firstChild);
    return svg.getScreenCTM()?.inverse() ?? new DOMMatrix();
  }

  /** @param {WheelEvent} event */
  zoom(event) {
    event.preventDefault();
    const fixed = new DOMPoint(event.clientX, event.clientY).matrixTransform(this.toPicture());
    const factor = Math.exp(Math.max(-0.4, Math.min(0.4, event.deltaY / 400)));
    const box = this.viewBox();
    box.x = fixed.x + (box.x - fixed.x) * factor;
    box.y = fixed.y + (box.y - fixed.y) * factor;
    box.width *= factor;
    box.height *= factor;
  }

  /** @param {PointerEvent} event */
  pan(event) {
    if (event.buttons !== 1) return;
    const scale = this.toPicture().a;
    this.viewBox().x -= event.movementX * scale;
    this.viewBox().y -= event.movementY * scale;
    this.dragged ||= Math.abs(event.movementX) + Math.abs(event.movementY) > 2;
  }

  /**
   * Moves to the first node that `selector` finds, if it is out of sight or too small to read.
   * @param {string} selector
   */
  focus(selector) {
    const place = this.canvas.querySelector(`.node:is(${selector})`)?.getBoundingClientRect();
    if (!place || place.width === 0) return;
    const frame = this.canvas.getBoundingClientRect();
    const inSight =
      frame.left <= place.left && place.right <= frame.right && frame.top <= place.top && place.bottom <= frame.bottom;
    const toPicture = this.toPicture();
    if (inSight && toPicture.a <= 1 / LEGIBLE) return;
    const middle = new DOMPoint(place.x + place.width / 2, place.y + place.height / 2).matrixTransform(toPicture);
    const { width, height } = frame;
    Object.assign(this.viewBox(), { x: middle.x - width / 2, y: middle.y - height / 2, width, height });
  }

  /**
   * Turns to the block that has an IR instruction.
   * @param {string} origin
   */
  reveal(origin) {
    const has = (/** @type {HTMLElement} */ option) => option.dataset.origins?.split(" ").includes(origin);
    const options = Array.from(this.blocks.options);
    if (has(options[this.blocks.selectedIndex]) || !options.some(has)) return;
    this.blocks.selectedIndex = options.findIndex(has);
    this.show();
  }
}

/** The columns of one function. */
class FunctionView {
  /** @param {HTMLElement} main */
  constructor(main) {
    this.main = main;
    /** @type {string[]} A selector for each value that is followed. */
    this.followed = [];
    /** Pairs of IR instructions, of which the first has no code but that of the second. */
    this.folds = (main.dataset.folds ?? "").split(" ").map((pair) => pair.split(":"));
    const [section] = all(main, ".dag");
    this.dag = section ? new DagColumn(section, () => this.paint()) : null;
    this.dag?.show();
    main.addEventListener("click", (event) => this.click(event));
  }

  /** @param {MouseEvent} event */
  click(event) {
    const target = /** @type {HTMLElement} */ (event.target);
    const section = target.closest("section");
    if (!section || target.closest("nav") || (target.closest(".canvas") && this.dag?.dragged)) return;
    if (target.closest("h2")) {
      section.classList.toggle("folded");
      return;
    }
    const value = /** @type {HTMLElement | null} */ (target.closest("[data-o], [data-r], [data-t]"));
    if (!event.shiftKey) this.followed = [];
    if (value) this.follow(value);
    all(this.main, ".why").forEach((why) => {
      why.textContent = value?.querySelector(":scope > title")?.textContent ?? "";
    });
    this.paint();
    if (value) this.scrollTo(section);
  }

  /** @param {HTMLElement} value */
  follow(value) {
    const registers = value.dataset.r?.split(" ") ?? [];
    // A virtual register came from the instruction on whose line it first stands.
    const definition = all(this.main, `.mir div[data-o] > [data-r="${registers[0]}"]:first-child`).find(
      (register) => register.previousSibling?.textContent?.trim() === "",
    );
    const origin = value.dataset.o ?? definition?.parentElement?.dataset.o;
    const selectors = registers.map((register) => `[data-r~="${register}"]`);
    if (origin !== undefined) {
      const kin = new Set([origin, ...this.folds.filter((fold) => fold.includes(origin)).flat()]);
      kin.forEach((member) => selectors.push(`[data-o="${member}"]`));
    } else if (value.dataset.t !== undefined) {
      selectors.push(`[data-t="${value.dataset.t}"]`);
    }
    if (selectors.length > 0) this.followed.push(selectors.join());
    if (origin !== undefined) this.dag?.reveal(origin);
  }

  paint() {
    const classes = Array.from({ length: COLOURS }, (_, colour) => `lit${colour}`);
    all(this.main, ".lit").forEach((element) => element.classList.remove("lit", ...classes));
    this.followed.forEach((selector, index) =>
      all(this.main, selector).forEach((element) => element.classList.add("lit", classes[index % COLOURS])),
    );
  }

  /**
   * Brings the value that was last clicked into view in every other column.
   * @param {Element} clicked
   */
  scrollTo(clicked) {
    const last = this.followed.at(-1) ?? ".lit";
    if (clicked !== this.dag?.section) this.dag?.focus(last);
    for (const content of all(this.main, "section:not(.dag) > .content")) {
      const first = content.querySelector(last);
      if (!first || content.parentElement === clicked) continue;
      const offset = first.getBoundingClientRect().top - content.getBoundingClientRect().top;
      if (offset < 0 || offset > content.clientHeight - 20) content.scrollTop += offset - content.clientHeight / 3;
    }
  }
}

const functions = all(document, "main");
/** @type {Map<HTMLElement, FunctionView>} */
const views = new Map();

/** @param {number} shown */
function showFunction(shown) {
  functions.forEach((main, index) => (main.hidden = index !== shown));
  const main = functions[shown];
  if (main && !views.has(main)) views.set(main, new FunctionView(main));
}

const chooser = /** @type {HTMLSelectElement | null} */ (document.querySelector("#functions"));
chooser?.addEventListener("change", () => showFunction(chooser.selectedIndex));
// After a failure, the last function is the one that failed.
const first = document.querySelector("#failure") ? functions.length - 1 : 0;
if (chooser) chooser.selectedIndex = first;
showFunction(first);
