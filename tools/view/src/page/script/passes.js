// A pane that shows the function after any of several passes: the IR, or the machine IR.

import { all, menu } from "./dom.js";
import { Pane } from "./pane.js";
import { Records } from "./records.js";

export class PassPane extends Pane {
  /**
   * @param {string} name
   * @param {(pane: Pane) => void} onTurn Called when the user has chosen another pass.
   */
  constructor(name, onTurn) {
    super(name);
    this.records = new Records();
    this.passes = menu(this.section, "select");
    this.passes.addEventListener("change", () => {
      this.show();
      onTurn(this);
    });
  }

  /** @param {Records} records */
  load(records) {
    this.records = records;
    this.passes.innerHTML = records.html(this.name);
    this.section.hidden = this.passes.length === 0;
    this.fill("");
    this.show();
  }

  /** Shows the chosen pass, with the line that was at the top still there. */
  show() {
    const top = this.content.getBoundingClientRect().top;
    const anchor = all(this.content, ".line:not(.old)").find((line) => this.isInSight(line));
    this.fill(this.records.html(`${this.name}:${this.passes.value}`));
    this.passes.title = this.passes.selectedOptions[0]?.title ?? "";
    const same = this.keys.find([anchor?.dataset.k ?? ""]).find((it) => it.matches(".line:not(.was, .left)"));
    if (same && this.content.scrollTop > 0) this.pan({ x: 0, y: same.getBoundingClientRect().top - top });
  }

  /** @param {string | undefined} pass Nothing happens unless it is one that changed the function. */
  turnTo(pass) {
    const option = Array.from(this.passes.options).find((it) => it.value === pass && !it.disabled);
    if (!option || option.selected) return;
    option.selected = true;
    this.show();
  }

  /**
   * Turns to the pass that made a thing, if the one that is shown has nothing of it.
   * @param {import("./records.js").Card} card
   */
  turnFor(card) {
    const isValue = card.key.startsWith("v");
    const shown = isValue ? this.tags.find([card.key]) : this.keys.find(card.own);
    if (shown.length === 0) this.turnTo(card.pass);
  }

  versions() {
    return this.passes;
  }
}
