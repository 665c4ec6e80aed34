// @ts-check
// Works the explorer's page for docs/examples/call.ll as a user would, and leaves what it saw in the
// page for `suite/explorer.rs` to read.
"use strict";

{
  /**
   * @param {string} selector
   * @param {string} text
   * @returns {Element}
   */
  const find = (selector, text = "") => {
    const found = Array.from(document.querySelectorAll(selector)).find((it) => it.textContent?.includes(text));
    if (!found) throw new Error(`there is no ${selector} with "${text}"`);
    return found;
  };

  /**
   * @param {Element} element
   * @param {MouseEventInit} keys
   */
  const click = (element, keys = {}) => element.dispatchEvent(new MouseEvent("click", { bubbles: true, ...keys }));

  /** @type {string[]} */
  const seen = [];

  /**
   * Notes the text of all that `selector` finds.
   * @param {string} name
   * @param {string} selector
   */
  const note = (name, selector) => {
    const texts = Array.from(document.querySelectorAll(selector), (it) => it.textContent?.trim().replace(/\s+/g, " "));
    seen.push(`${name}: ${texts.join(" | ")}`);
  };

  const nodeSize = () => find(".canvas .node").getBoundingClientRect();

  try {
    note("columns", "h2");

    click(find(".ir div[data-o]", "getelementptr"));
    note("address in the DAG", ".canvas .node.lit > title");
    note("address in machine IR", ".mir:not(.folded) div.lit");
    note("address in the chart", ".intervals .row.lit");
    note("address in assembly", ".assembly .lit");

    click(find(".assembly div[data-o]", "slli"));
    note("shift in the IR", ".ir div.lit");
    click(find(".dag nav button", "Initial"));
    note("shift at first", ".canvas .node.lit > title");
    click(find(".dag nav button", "Optimized lowered"));
    note("made by the combiner", ".canvas .node.new > title");

    click(find(".dag nav button", "Selected"));
    click(find(".canvas .node", "= ADD "), { shiftKey: true });
    note("second colour", ".ir div.lit1");
    note("reason", ".why");

    const before = nodeSize();
    find(".canvas").dispatchEvent(new WheelEvent("wheel", { deltaY: -200, clientX: before.x, clientY: before.y }));
    const zoomed = nodeSize();
    seen.push(`zooms: ${zoomed.width > 1.3 * before.width}`);
    find(".canvas").dispatchEvent(new PointerEvent("pointermove", { buttons: 1, movementX: 50 }));
    seen.push(`pans by: ${Math.round(nodeSize().x - zoomed.x)}`);

    click(find("h2 button", "assembly"));
    seen.push(`folds: ${find(".assembly .content").clientWidth === 0}`);
    seen.push(`requests: ${performance.getEntriesByType("resource").length}`);
  } catch (error) {
    seen.push(`failed: ${error}`);
  }
  document.body.replaceChildren(`\n${seen.join("\n")}\n`);
}
