// The DAG pane, which shows one block at one stage.

import { all, menu, one, words } from "./dom.js";
import { Pane } from "./pane.js";
import { Records } from "./records.js";
import { Viewport } from "./viewport.js";

export class DagPane extends Pane {
  /** @param {(pane: Pane) => void} onTurn Called when the user has chosen another block or stage. */
  constructor(onTurn) {
    super("dag");
    this.records = new Records();
    this.viewport = new Viewport(this.content);
    this.blocks = menu(this.section, ".blocks");
    this.stages = menu(this.section, ".stages");
    this.stages.innerHTML = one(document, "#stages").innerHTML;
    this.titles = Array.from(this.stages.options, (option) => option.text);
    /** The stage that the user asked for, which a DAG that failed has not reached. */
    this.wanted = this.stages.length - 1;
    this.shownBlock = -1;
    this.stages.addEventListener("change", () => (this.wanted = this.stages.selectedIndex));
    for (const select of [this.blocks, this.stages]) {
      select.addEventListener("change", () => {
        this.show();
        onTurn(this);
      });
    }
  }

  /** @param {Records} records */
  load(records) {
    this.records = records;
    this.blocks.innerHTML = records.html(this.name);
    this.section.hidden = this.blocks.length === 0;
    this.shownBlock = -1;
    this.show();
  }

  show() {
    const block = this.blocks.selectedIndex;
    const { pictures, reached } = this.blocks.options[block]?.dataset ?? {};
    const drawn = words(pictures).map(Number);
    const stage = Math.min(this.wanted, Number(reached ?? 0));
    Array.from(this.stages.options).forEach((option, index) => {
      const isPast = index > Number(reached);
      option.disabled = !drawn.includes(index);
      option.text = this.titles[index] + (isPast ? ": not reached" : option.disabled ? ": no change" : "");
    });
    // A stage that changed nothing has no picture of its own.
    this.stages.selectedIndex = drawn.findLast((index) => index <= stage) ?? 0;
    this.fill(this.records.html(`dag:${block}.${this.stages.selectedIndex}`));
    if (block !== this.shownBlock) this.viewport.home();
    this.shownBlock = block;
    this.viewport.draw();
    this.keepInSight();
  }

  /** Sees to it that the frame is not empty. */
  keepInSight() {
    const nodes = all(this.content, ".node");
    if (nodes.length > 0 && !nodes.some((node) => this.isInSight(node))) this.bringIntoView(nodes[0]);
  }

  /**
   * @param {string | undefined} block The index of a DAG.
   * @param {string} [stage] The name of a stage.
   */
  turnTo(block, stage) {
    const option = this.blocks.options[Number(block)];
    const index = Array.from(this.stages.options).findIndex((it) => it.value === stage);
    if ((!option || option.selected) && (index < 0 || index === this.wanted)) return;
    if (option) option.selected = true;
    if (index >= 0) this.wanted = index;
    this.show();
  }

  /** The name of the stage that the user asked for. */
  stageName() {
    return this.stages.options[this.wanted].value;
  }

  /**
   * What stands here for a selection that was made in another picture: a node of the same value,
   * or else that value.
   * @param {import("./records.js").Card} card
   * @returns {string | undefined}
   */
  counterpart(card) {
    if (!card.key.startsWith("n") || this.keys.find([card.key]).length > 0) return card.key;
    const values = card.follows.slice(1);
    const [block, , number] = card.key.split(".");
    const nodes = this.tags.find(values).flatMap((it) => (it.matches(".node") ? [it.dataset.k ?? ""] : []));
    return nodes.find((key) => key.startsWith(`${block}.`) && key.endsWith(`.${number}`)) ?? values[0];
  }

  /** @param {import("./cursor.js").Direction} distance */
  pan({ x, y }) {
    this.viewport.pan(x, y);
  }

  /** @param {HTMLElement} element */
  distanceTo(element) {
    if (!element.closest("svg")) return { x: 0, y: 0 };
    const frame = this.content.getBoundingClientRect();
    const place = element.getBoundingClientRect();
    const bottom = frame.bottom - (this.content.querySelector("p")?.clientHeight ?? 0);
    const fitsAcross = frame.left <= place.left && place.right <= frame.right;
    const middle = (place.left + place.right - frame.left - frame.right) / 2;
    return {
      x: fitsAcross || Math.abs(middle) < 1 ? 0 : middle,
      y: frame.top <= place.top && place.bottom <= bottom ? 0 : (place.top + place.bottom - frame.top - bottom) / 2,
    };
  }

  versions() {
    return this.stages;
  }
}
