// With the keyboard alone, on the page of call.ll, gcd.ll and examples.ll.

import { all, check, choose, chosen, explanation, find, isInSight, press, run, same, text, texts } from "./user.js";

const cursor = () => /** @type {Element} */ (document.activeElement);

function selectsAndClears() {
  press("1", "Home", "ArrowDown", "ArrowDown", "ArrowDown", "ArrowDown", "Enter");
  same(texts("#assembly .lit"), ["ld a1, 8(a1)"], "a line is selected");
  press("ArrowRight", "ArrowRight");
  same(text(cursor()), "%p", "the cursor is on an operand");
  press("Shift+Enter");
  same(texts("#ir .line.own"), ["ptr %p) {", "%q = getelementptr i64, ptr %p, i64 1"], "an operand is added");
  press("Escape");
  same(texts("main .lit"), [], "the selection is cleared");
}

/** Tries every arrow from every item that has been reached. */
function reachesEveryItem() {
  const panes = [["2", "#dag .node"], ["3", "#mir .line"], ["4", "#assembly .line"], ["6", "#intervals :is(.row, .bar)"]];
  for (const [digit, selector] of panes) {
    press(digit, "ArrowDown");
    const reached = new Set([cursor()]);
    for (const item of reached) {
      for (const key of ["ArrowUp", "ArrowDown", "ArrowLeft", "ArrowRight"]) {
        /** @type {HTMLElement} */ (item).focus({ preventScroll: true });
        press(key);
        if (cursor() !== item) check(isInSight(cursor()), `the cursor on "${text(cursor())}" is out of sight`);
        reached.add(cursor());
      }
    }
    same(all(selector).filter((item) => !reached.has(item)).map(text), [], `out of reach in ${selector}`);
  }
}

function pansAndZooms() {
  const place = () => find("#dag .node").getBoundingClientRect();
  press("2");
  const before = place();
  press("Shift+ArrowDown", "Shift+ArrowLeft");
  same([place().x - before.x, place().y - before.y].map(Math.round), [80, -80], "the pan");
  press("+");
  check(place().width > 1.2 * before.width, "it zooms in");
  press("-", "-");
  check(place().width < 0.9 * before.width, "it zooms out");
  press("w");
  check(all("#dag .node").every(isInSight), "the whole DAG is in sight");
  press("w");
  same(Math.round(place().width), Math.round(before.width), "the size at first");
}

function turnsAndSteps() {
  choose("#functions", "@shuffled");
  press("2", ".");
  same(chosen("#dag .blocks"), "%loop", "the next block");
  press("[");
  check(chosen("#dag .stages") !== "Selected", "the previous stage");
  press("3", "]", "n");
  check(chosen("#mir select").startsWith("machine-cse"), "the next pass");
  check(cursor().matches(".change.own"), "the next change");
  press("d");
  check(all("#mir .old").every((line) => line.offsetHeight === 0), "the old lines are hidden");
  press("d", "5", "Home", "Enter");
  check(explanation().startsWith("Instruction %twin"), `a link on the card: ${explanation()}`);
}

function findsAndArranges() {
  press("/");
  /** @type {HTMLInputElement} */ (cursor()).value = "next";
  press("Enter", "Escape");
  same(texts("#ir .line.own"), ["%next = call i64 @step(i64 %i)"], "a name is found");
  press("4", "m");
  same(find("#assembly").offsetWidth, innerWidth, "a maximised pane");
  press("m", "x");
  same(find("#assembly .content").offsetWidth, 0, "a folded pane");
  press("4");
  check(find("#assembly .content").offsetWidth > 0, "its key opens it");
  press("?");
  check(find("#legend").offsetHeight > 0, "the legend opens");
}

run(selectsAndClears, reachesEveryItem, pansAndZooms, turnsAndSteps, findsAndArranges);
