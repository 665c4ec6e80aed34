// The panes together: which function they show, and what is selected in it.

import { readAddress, writeAddress } from "./address.js";
import { DagPane } from "./dag.js";
import { all, menu, one, words } from "./dom.js";
import { Pane } from "./pane.js";
import { PassPane } from "./passes.js";
import { Records } from "./records.js";

export class Explorer {
  constructor() {
    const onTurn = (/** @type {Pane} */ pane) => this.turned(pane);
    this.ir = new PassPane("ir", onTurn);
    this.dag = new DagPane(onTurn);
    this.mir = new PassPane("mir", onTurn);
    this.intervals = new Pane("intervals");
    this.explanation = new Pane("explanation");
    /** The panes that show the function. */
    this.panes = [this.ir, this.dag, this.mir, this.intervals];
    this.panes.push(...["source", "assembly", "spills"].map((name) => new Pane(name)));
    this.functions = all(document, "script.function");
    this.chooser = menu(document, "#functions");
    for (const script of this.functions) this.chooser.add(new Option(`@${script.dataset.name}`));
    this.chooser.addEventListener("change", () => {
      this.load(this.chooser.selectedIndex);
      this.open({});
      this.save(true);
    });
    /** @type {HTMLElement | undefined} */
    this.current = undefined;
    this.records = new Records();
    /** @type {import("./records.js").Card[]} */
    this.selection = [];
  }

  /** Shows what the address says. Where that is silent, it shows the error if there is one. */
  restore() {
    const state = readAddress();
    const named = this.functions.findIndex((script) => script.dataset.name === state.function);
    const failed = this.functions.findIndex((script) => "failed" in script.dataset);
    const index = named >= 0 ? named : Math.max(failed, 0);
    if (!this.current || this.functions[index] !== this.current) this.load(index);
    this.open(state);
  }

  /** @param {number} index */
  load(index) {
    this.chooser.selectedIndex = index;
    this.current = this.functions[index];
    this.records = new Records(this.current);
    for (const pane of this.panes) pane.load(this.records);
    this.fitLanes();
  }

  /** @param {Record<string, string | undefined>} state */
  open(state) {
    const isSilent = Object.keys(state).length === 0;
    const keys = isSilent ? this.blamed().slice(0, 1) : words(state.select);
    this.selection = keys.flatMap((key) => this.records.card(key) ?? []);
    this.turnToSelection();
    this.ir.turnTo(state.ir);
    this.mir.turnTo(state.mir);
    this.dag.turnTo(state.dag, state.stage);
    this.paint();
    for (const pane of this.panes) pane.reveal();
  }

  /** The node and the IR instruction at which compilation failed. */
  blamed() {
    return words(this.current?.dataset.blamed);
  }

  /** @param {boolean} isNewEntry */
  save(isNewEntry) {
    const state = {
      function: this.current?.dataset.name ?? "",
      select: this.selection.map((card) => card.key).join(" "),
      ir: this.ir.passes.value,
      dag: this.dag.section.hidden ? "" : String(this.dag.blocks.selectedIndex),
      stage: this.dag.stageName(),
      mir: this.mir.passes.value,
    };
    writeAddress(state, isNewEntry);
  }

  /**
   * Selects an item, or clears the selection if there is none.
   * @param {HTMLElement | null | undefined} item
   * @param {boolean} adds Whether it joins what is selected, or leaves it if it is there.
   */
  select(item, adds = false) {
    if (item?.dataset.turn) return this.turnByLink(item.dataset.turn);
    const card = this.records.card(item?.dataset.k ?? "");
    const others = adds ? this.selection.filter((other) => other.key !== card?.key) : [];
    const isRemoved = adds && others.length < this.selection.length;
    this.selection = card && !isRemoved ? [...others, card] : others;
    const clicked = this.paneOf(item);
    if (card && !isRemoved) this.turnToSelection(clicked);
    this.paint();
    // The pane that was clicked stays still, unless the click asks to go to a block.
    const leadsAway = /^[Bb]\d/.test(card?.key ?? "") && !item?.matches(".label, .label *");
    for (const pane of this.panes) if (pane !== clicked || leadsAway) pane.reveal();
    this.save(true);
  }

  /** @param {Pane} [clicked] */
  turnToSelection(clicked) {
    const card = this.selection.at(-1);
    if (!card) return;
    const value = card.follows.find((key) => key.startsWith("v"));
    this.dag.turnTo(card.dag ?? this.records.card(value ?? "")?.dag);
    if (clicked !== this.mir) this.mir.turnFor(card);
  }

  /** @param {string} link A pane and a pass, as in `mir:greedy`. */
  turnByLink(link) {
    const [name, pass] = link.split(":");
    const pane = name === "ir" ? this.ir : this.mir;
    pane.turnTo(pass);
    this.turned(pane);
  }

  /**
   * A pane has turned to another pass, block or stage.
   * @param {Pane} pane
   */
  turned(pane) {
    if (pane === this.dag) {
      const keys = new Set(this.selection.map((card) => this.dag.counterpart(card) ?? ""));
      this.selection = [...keys].flatMap((key) => this.records.card(key) ?? []);
    }
    this.paint();
    pane.reveal();
    this.save(false);
  }

  paint() {
    for (const pane of this.panes) {
      pane.paint(this.selection);
      pane.countChanges();
      for (const element of pane.keys.find(this.blamed())) element.classList.add("failed");
    }
    const html = this.selection.at(-1)?.element.outerHTML ?? one(document, "#welcome").innerHTML;
    this.explanation.fill(html);
    this.explanation.content.scrollTo(0, 0);
  }

  /** Writes the labels of bars across them, if their lanes are wide enough. */
  fitLanes() {
    const { content } = this.intervals;
    const lane = content.querySelector(".lanes > span");
    content.classList.toggle("wide", (lane?.clientWidth ?? 0) >= 30);
  }

  /** @param {Element | null | undefined} element */
  paneOf(element) {
    return [...this.panes, this.explanation].find((pane) => pane.section.contains(element ?? null));
  }

  /**
   * Selects the value or the block of this name, or else the next line of the IR that has the text.
   * @param {string} text
   * @returns {boolean} Whether there is one.
   */
  find(text) {
    const name = text.startsWith("%") ? text : `%${text}`;
    const lines = all(this.ir.content, ".line:not(.old)");
    const names = all(this.ir.content, ".line:not(.old) b");
    const named = names.find((it) => it.parentElement?.dataset.k === it.dataset.k && [name, name.slice(1)].includes(it.textContent));
    const after = lines.findIndex((line) => line.matches(".own")) + 1;
    const inTurn = [...lines.slice(after), ...lines.slice(0, after)];
    const line = named?.parentElement ?? inTurn.find((it) => it.textContent.includes(text));
    if (!line) return false;
    this.select(line);
    this.ir.bringIntoView(line);
    return true;
  }
}
