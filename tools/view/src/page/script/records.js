// The data of one function: named pieces of HTML, which are parsed only when they are shown.

import { words } from "./dom.js";

/**
 * The explanation of something that can be selected.
 * @typedef {object} Card
 * @property {string} key
 * @property {HTMLElement} element
 * @property {string[]} follows The keys whose elements it lights, its own among them.
 * @property {string[]} own The keys whose elements are marked as the thing itself.
 * @property {string[]} reads The values that it reads.
 * @property {string | undefined} dag The index of the DAG to turn to.
 * @property {string | undefined} pass The pass to turn to, if the one that is shown has nothing of it.
 */

export class Records {
  /** @param {HTMLElement} [script] Has a line for each record: its name, a tab and its HTML. */
  constructor(script) {
    /** @type {Map<string, string>} */
    this.byName = new Map();
    for (const line of script?.textContent?.split("\n") ?? []) {
      const tab = line.indexOf("\t");
      if (tab > 0) this.byName.set(line.slice(0, tab), line.slice(tab + 1));
    }
  }

  /** @param {string} name */
  html(name) {
    return this.byName.get(name) ?? "";
  }

  /**
   * @param {string} key
   * @returns {Card | undefined}
   */
  card(key) {
    const template = document.createElement("template");
    template.innerHTML = this.html(`card:${key}`);
    const element = template.content.firstElementChild;
    if (!(element instanceof HTMLElement)) return undefined;
    const { follows, own, reads, dag, pass } = element.dataset;
    return {
      key,
      element,
      follows: [key, ...words(follows)],
      own: [key, ...words(own)],
      reads: words(reads),
      dag,
      pass,
    };
  }
}
