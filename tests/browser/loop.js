// On the page of loop.c, in a small window: source lines, spills, and what is in sight.

import { all, blockOf, check, click, explanation, find, isInSight, laneOf, run, same, text, texts } from "./user.js";

function aLinkShowsItsSelection() {
  same(texts("#source .own"), ["long r = twice(i);"], "the line that the address names");
  check(texts("#assembly .lit").includes("call step"), "the line's code, which was inlined");
}

function sourceLinesLightTheirCode() {
  click(find("#assembly .line", "call step"));
  same(texts("#source .lit"), ["static long twice(long x) { return step(x) * 2; }", "long r = twice(i);"], "the call's lines");
  click(find("#ir .line", "@step("));
  check(explanation().includes("loop.c:3, inlined at loop.c:11"), `the call's place: ${explanation()}`);
  check(text(find("#source .line", "Fourteen")).includes("</script><u>more</u>"), "the source stays text");
}

function eachSlotShowsItsValue() {
  const entries = all("#spills .spill");
  check(entries.length >= 2, "there are spills");
  for (const entry of entries) {
    const [, name, slot] = /^(\S+) spilled to (slot\d+)/.exec(text(entry)) ?? [];
    check(entry.textContent.includes("Live across a call"), `the reason for ${name}`);
    const bar = /** @type {Element} */ (all("#intervals .bar.spilled").find((it) => laneOf(it) === slot));
    same(text(bar), name, `the label in ${slot}`);
    click(bar);
    check(entry.matches(".own"), `the bar of ${name} lights its entry`);
    same(all("#ir .line.lit").map((line) => text(all("b", line)[0])), [name], `the value in ${slot}`);
    const [store, reload, ...more] = texts("#assembly .own").map((it) => /^(\w+) (\w+), (\d+)\(sp\)$/.exec(it) ?? []);
    same([store[1], reload[1], store[3], more], ["sd", "ld", reload[3], []], `the store and the reload of ${name}`);
    same(blockOf(bar), blockOf(find(".move.store.own")), "the bar starts at its store");
    const names = [find(".move.store.own"), find(".move.reload.own")].map(blockOf);
    const loop = find(".row.label", "%for.body").textContent.split(":")[0];
    same(names.map((block) => block === loop), [false, true], `which moves of ${name} are in the loop`);
  }
}

function whatIsLitIsInSight() {
  for (const line of all("#ir .line").filter((it) => / = (load|xor|call|tail call)/.test(text(it)))) {
    click(line);
    for (const lit of ["#source .lit", "#dag .node.lit", "#mir .line.lit", "#assembly .lit", "#intervals .bar.lit"]) {
      check(all(lit).some(isInSight), `after a click on "${text(line)}", no ${lit} is in sight`);
    }
  }
  const size = (/** @type {SVGGraphicsElement} */ label) => parseFloat(getComputedStyle(label).fontSize) * (label.getScreenCTM()?.a ?? 0);
  check(Array.from(document.querySelectorAll("text"), size).every((pixels) => pixels > 10.9), "the DAG is legible");
  same(document.documentElement.scrollWidth, innerWidth, "the page's width");
}

function slotsAreInSightAtFirst() {
  find("#intervals .content").scrollTo(0, 0);
  check(all(".lanes > span").filter((lane) => text(lane).startsWith("slot")).every(isInSight), "the slots' lanes");
}

run(aLinkShowsItsSelection, slotsAreInSightAtFirst, sourceLinesLightTheirCode, eachSlotShowsItsValue, whatIsLitIsInSight);
