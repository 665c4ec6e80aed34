// With the mouse, on the page of call.ll, gcd.ll and examples.ll.

import { all, check, choose, chosen, click, explanation, find, isInSight, laneOf, run, same, text, texts } from "./user.js";

function aValueLightsEveryPane() {
  choose("#functions", "@padded");
  choose("#dag .stages", "Selected");
  click(find("#ir .line", "getelementptr"));
  same(texts("#dag .node.lit"), ["t0 t2 8 t4: LD i64 %h ch"], "the address in the DAG");
  same(texts("#mir .line.lit"), ["v2:GPR.i64 = LD v1, 8"], "the address in machine IR");
  same(texts("#intervals .row.lit"), ["LD %h %q"], "the address in the chart");
  same(texts("#assembly .lit"), ["ld a1, 8(a1)"], "the address in assembly");
  same(texts("#assembly .lit .bytes"), ["83 b5 85 00"], "its bytes");

  click(find("#assembly .line", "slli"));
  same(texts("#ir .line.lit"), ["%wide = mul i64 %w, 8"], "the shift in the IR");
  click(find("#dag .node", ": ADD "), { shiftKey: true });
  same(texts("#ir .line.lit.colour1"), ["%r = add i64 %a, 5000"], "a second colour");
  same(texts("#ir .line.lit.colour0"), ["%wide = mul i64 %w, 8"], "the first colour");
  check(explanation().includes("5000 does not fit 12 signed bits"), "a node gives its near misses");
}

function argumentsAndPhisHaveCode() {
  choose("#functions", "@padded");
  click(find("#ir .line", "i64 %w,"));
  same(texts("#dag .node.lit"), ["t0 $a0 t1: CopyFromReg i64 %w ch"], "the argument's node");
  same(texts("#mir .line.lit"), ["v0:GPR.i64 = COPY.i64 $a0"], "the argument's copy");
  same(all(".bar.lit").map((bar) => [text(bar), laneOf(bar)]), [["%w", "$a0"]], "the argument's interval");
  same(texts("#assembly .read"), ["slli a0, a0, 3"], "what reads the argument");

  choose("#functions", "@gcd");
  click(find("#ir .line", "%b = phi"));
  same(chosen("#dag .blocks"), "%loop", "the phi's block");
  check(texts("#dag .node.lit").some((it) => it.includes("CopyFromReg i64 %b")), "the phi's node");
  check(texts(".bar.lit").includes("%b"), "the phi's interval");
  const moves = all("#assembly .line.lit");
  check(moves.length > 0 && moves.every((it) => text(it).startsWith("mv ")), `the phi's moves: ${moves.map(text)}`);
  click(moves[0]);
  check(texts("#ir .line.lit").some((it) => it.startsWith("%b = phi")), "a move lights the phi");
}

function everythingIsExplained() {
  for (const name of ["@padded", "@shuffled"]) {
    choose("#functions", name);
    for (const pane of ["ir", "dag", "mir", "assembly", "intervals"]) {
      const selector = `#${pane} :is(.line, .line b, .node, .row, .bar, .move)`;
      for (let index = 0; index < all(selector).length; index += 1) {
        const item = all(selector)[index];
        click(item);
        check(all("#explanation h3 + *").length === 1, `${name}: "${text(item)}" in ${pane} is not explained`);
      }
    }
  }
}

function aSelectionOutlivesItsPicture() {
  choose("#functions", "@padded");
  click(find("#dag .node", "SLLI"));
  find("#dag .content").dispatchEvent(new WheelEvent("wheel", { deltaY: -100, clientX: 500, clientY: 200 }));
  const height = () => Math.round(find("#dag .node rect").getBoundingClientRect().height);
  const zoomed = height();
  choose("#dag .stages", "Initial");
  same(texts("#dag .node.lit"), ["t1 8 t5: mul i64 %wide"], "the same value at another stage");
  check(!explanation().includes("SLLI") && explanation().includes("%wide"), `a stale card: ${explanation()}`);
  same(height(), zoomed, "the zoom at another stage");
  choose("#dag .stages", "Optimized lowered");
  same(texts("#dag .node.change"), ["t1 3 t15: shl i64 %wide"], "what the combiner made");
  same(texts("#dag .content > p"), ["1 new, 1 gone: t5 mul"], "what it removed");

  choose("#functions", "@gcd");
  choose("#dag .blocks", "%loop");
  choose("#dag .stages", "Selected");
  click(find("#dag .node", "REMU"));
  choose("#dag .blocks", "%done");
  same(texts("#dag .node.lit"), [], "another block has no node of the value");
  check(explanation().startsWith("Instruction %rest = urem"), `the value's card: ${explanation()}`);
  same(height(), zoomed, "the zoom in another block");
}

function labelsLeadToTheirDags() {
  choose("#functions", "@shuffled");
  const labels = [
    ["#ir .label", "%rare"],
    ["#mir .label", "%done"],
    ["#assembly .label", "%latch"],
    ["#intervals .label", "%loop"],
  ];
  for (const [selector, name] of labels) {
    click(/** @type {Element} */ (all(selector).find((it) => it.textContent.includes(name.slice(1)))));
    same(chosen("#dag .blocks"), name, `the DAG after a click on ${selector}`);
  }
  click(find("#dag .node text[data-k]", "%latch"));
  same(chosen("#dag .blocks"), "%latch", "the DAG after a click on a branch's target");
}

function passesShowWhatTheyDid() {
  choose("#functions", "@shuffled");
  choose("#mir select", "machine-cse");
  check(texts("#mir .went").some((it) => it.includes("MUL")), "the twin that went");
  click(find("#mir .went", "MUL"));
  check(explanation().includes("machine-cse removed it"), `what went is explained: ${explanation()}`);
  click(find("#ir .line", "%twin ="));
  check(texts("#assembly .lit").some((it) => it.startsWith("mul ")), "the twin lights the product that stays");

  choose("#mir select", "machinelicm");
  same(find("#mir .moved", "XOR").querySelector("em")?.textContent, "from bb1", "the hoisted instruction");
  same(find("#mir .left", "XOR").querySelector("em")?.textContent, "to bb0", "the place that it left");
  choose("#mir select", "block-placement");
  check(all("#mir .label.moved").length > 0, "a block has moved");

  choose("#mir select", "greedy");
  click(find("#ir .content"));
  check(all("#mir .was + .changed").length > 0, "a changed line follows its old text");
  const changes = all("#mir .change");
  changes.forEach((change, index) => {
    click(find("#mir [data-key=n]"));
    check(change.matches(".own") && isInSight(change), `step ${index} reaches "${text(change)}"`);
    same(text(find("#mir output")), `${index + 1} of ${changes.length}`, "the counter");
  });
}

function theAddressKeepsTheSelection() {
  choose("#functions", "@gcd");
  click(find("#ir .line", "%rest = "));
  choose("#mir select", "greedy");
  choose("#dag .stages", "Initial");
  const state = () => [texts(".line.lit, .node.lit"), explanation(), ["#functions", "#mir select", "#dag .stages"].map(chosen)];
  const wanted = state();
  const link = location.hash;
  choose("#functions", "@padded");
  choose("#dag .stages", "Selected");
  for (const hash of ["#function=none&select=v999+card&dag=-1&mir=x", link]) {
    history.replaceState(null, "", hash);
    dispatchEvent(new PopStateEvent("popstate"));
  }
  same(state(), wanted, "what the link shows");
}

function nothingIsFetched() {
  const fetched = performance.getEntriesByType("resource").filter((it) => !it.name.includes("/browser/"));
  same(fetched, [], "requests");
}

run(
  // Chromium ignores changes of the address once there have been 200 in ten seconds.
  theAddressKeepsTheSelection,
  aValueLightsEveryPane,
  argumentsAndPhisHaveCode,
  everythingIsExplained,
  aSelectionOutlivesItsPicture,
  labelsLeadToTheirDags,
  passesShowWhatTheyDid,
  nothingIsFetched,
);
