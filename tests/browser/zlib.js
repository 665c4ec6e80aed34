// On a page of zlib's functions: holds each name, value and spill against evidence from outside the page.

import { allocatedOf, assemblyOf, inputOf, namesIn, storesReaching } from "./evidence.js";
import { all, blockOf, check, choose, chosen, click, explanation, find, laneOf, menu, read, run, same, text, texts } from "./user.js";

const IS_X86 = /^target triple = "x86_64/m.test(read("input.ll"));
const ARGUMENT_REGISTERS = IS_X86 ? ["di", "si", "dx", "cx", "r8", "r9"] : ["a0", "a1", "a2", "a3", "a4", "a5", "a6", "a7"];

/** What one of the instructions that an IR instruction lights must look like. */
const SIGNS = [
  [/= load /, IS_X86 ? /\(/ : /\bf?l[bhwd]u? /],
  [/^store /, IS_X86 ? /\)$/ : /\bf?s[bhwd] /],
  [/^ret\b/, /^(ret|tail|jmp|jr)/],
  [/= [su](div|rem) \w+ %\d+, %/, /^i?(div|rem)/],
  [/= mul .* %\d+, %/, /^i?mul/],
  [/call .* %\d+\(/, /^(call|jalr|jr|jmp)/],
];
/** Calls that ask for no code. */
const IS_MARKER = /@llvm\.(lifetime|assume|experimental\.noalias)/;

const lineNumber = (/** @type {Element} */ line) => Number(line.firstElementChild?.textContent);
const definedBy = (/** @type {string} */ line) => /^(%\d+) = /.exec(line)?.[1];

/**
 * The lines of a listing, each with the name of its IR block.
 * @param {string} pane
 */
function linesByBlock(pane) {
  let block = "";
  return all(`${pane} .line:not(.old)`).map((line) => {
    if (line.matches(".label")) block = line.querySelector(".values")?.textContent ?? `%${text(line).slice(0, -1)}`;
    return { line, block };
  });
}

/** @param {string} name */
function namesAgree(name) {
  const input = inputOf(name);
  const passes = Array.from(menu("#ir select").options, (option) => option.value);
  const known = new Set([...input.args, ...input.blocks, ...[...input.instructions.values()].map((it) => definedBy(it.text))]);
  for (const pass of passes) {
    choose("#ir select", pass);
    const lines = linesByBlock("#ir").slice(1 + input.args.length).filter(({ line }) => !line.matches(".label"));
    if (pass === "input") same(lines.length, input.instructions.size, `${name}: instructions`);
    for (const { line, block } of lines) {
      const original = input.instructions.get(lineNumber(line));
      const defined = definedBy(text(line));
      if (pass === "input") {
        same([block, namesIn(text(line))], [original?.block, namesIn(original?.text ?? "")], `${name}: "${text(line)}"`);
      } else if (defined && known.has(defined)) {
        same(defined, definedBy(original?.text ?? ""), `${name}: the name of "${text(line)}" after ${pass}`);
      }
    }
  }

  const nameOf = new Map(all("#ir b").map((link) => [link.dataset.k, text(link)]));
  for (const remark of all(":is(#mir, #assembly, #intervals) :is(.line, .row):not(.label) .values")) {
    const keys = /** @type {HTMLElement} */ (remark.closest("[data-v]")).dataset.v?.split(" ") ?? [];
    const lit = keys.slice(0, 3).flatMap((key) => nameOf.get(key) ?? []);
    same(namesIn(remark.textContent), lit, `${name}: the names beside an instruction`);
  }

  // A block's DAG is known by the blocks that it branches to, and by the instructions that it has.
  for (const block of input.blocks) {
    const own = [...input.instructions.values()].filter((it) => it.block === block).map((it) => it.text);
    click(/** @type {Element} */ (all("#ir .label").find((label) => text(label) === `${block.slice(1)}:`)));
    if (own.join() === "unreachable" && explanation().includes("It has no DAG")) continue;
    same(chosen("#dag .blocks"), block, `${name}: the DAG of a label`);
    choose("#dag .stages", "Initial");
    const targets = [block, ...namesIn(own[own.length - 1])];
    same(texts("#dag text[data-k]").filter((it) => !targets.includes(it)), [], `${name}: strange targets of ${block}`);
    const loaded = texts("#dag .node").filter((it) => /: load</.test(it)).flatMap((it) => namesIn(it.split(">").at(-1) ?? ""));
    const isOwn = (/** @type {string} */ value) =>
      !known.has(value) || input.args.includes(value) || own.some((line) => definedBy(line) === value);
    same(loaded.filter((it) => !isOwn(it)), [], `${name}: strange loads in ${block}`);
    choose("#dag .stages", "Selected");
  }
  const code = all("#assembly .code").flatMap((it) => it.textContent.split("\n").filter((line) => /^ +[a-z]/.test(line)));
  same(code.map((line) => line.trim().replace(/\s+/g, " ")), assemblyOf(name), `${name}: the assembly`);
}

/**
 * The lines of the IR that have an effect, or that such a line needs.
 * @param {HTMLElement[]} lines
 */
function liveLines(lines) {
  const nameOf = (/** @type {Element} */ line) => (isArgument(line) ? namesIn(text(line))[0] : definedBy(text(line)));
  const definitions = new Map(lines.map((line) => [nameOf(line), line]));
  const hasEffect = (/** @type {string} */ line) => /^(store|ret|switch|br i1)\b|\bcall (?!.*@llvm\.(?!mem))|volatile/.test(line) && !IS_MARKER.test(line);
  const live = new Set(lines.filter((line) => hasEffect(text(line))));
  for (const line of live) {
    for (const name of namesIn(text(line))) live.add(definitions.get(name) ?? line);
  }
  return live;
}

/** @param {Element} line */
function isArgument(line) {
  return !/^(%\d+ = |store|ret|br|switch|unreachable|(tail |notail )?call)/.test(text(line));
}

/** @param {string} name */
function valuesLightTheirCode(name) {
  const selected = () => linesByBlock("#mir");
  const lines = linesByBlock("#ir").slice(1).filter(({ line }) => !line.matches(".label"));
  const live = liveLines(lines.map(({ line }) => line));
  choose("#mir select", "isel");
  let blocks = new Map(selected().map(({ line, block }) => [line, block]));
  lines.forEach(({ line, block }, position) => {
    if (!live.has(line)) return;
    const source = text(line);
    const what = `${name}: "${source.slice(0, 70)}"`;
    const isPhi = source.includes("= phi ");
    click(line);
    if (!chosen("#mir select").startsWith("isel")) {
      choose("#mir select", "isel");
      blocks = new Map(selected().map((it) => [it.line, it.block]));
    }
    const own = all("#mir .line.lit");
    if (isArgument(line)) {
      const register = ARGUMENT_REGISTERS[position];
      const arrives = (/** @type {string} */ it) => (register ? new RegExp(`COPY\\S* \\$[re]?${register}[dl]?$`) : /slot/).test(it);
      check(own.map(text).some(arrives), `${what} does not arrive in ${register}: ${own.map(text)}`);
      same(own.map(text).filter((it) => /COPY\S* \$/.test(it) && !arrives(it) && !/zero/.test(it)), [], `${what} lights other arguments`);
    } else if (isPhi) {
      check(own.some((it) => text(it).includes("PHI") && blocks.get(it) === block), `${what} lights no PHI of ${block}`);
    }
    if (isPhi || source.includes("= load ")) {
      const isBranch = (/** @type {HTMLElement} */ it) => /^[BJ]/.test(text(it)) && blocks.get(it) !== block;
      same(own.filter(isBranch).map(text), [], `${what} lights branches that only read it`);
    }

    // An argument, a phi or a truncation may need no instruction. Its code is then whatever reads it, or its interval.
    const code = all("#assembly .line.lit");
    const mayBeFree = isPhi || isArgument(line) || source.includes("= trunc ");
    const [first] = code.length > 0 || !mayBeFree ? code : [...all("#assembly .line.read"), ...all("#intervals .bar.lit")];
    check(first, `${what} lights no code`);
    if (!first) return;
    const callee = /call [^@%]*@(?!llvm)([\w.]+)\(/.exec(source)?.[1];
    const sign = callee ? new RegExp(`^(call|tail|jmp)q? ${callee}\\b`) : SIGNS.find(([kind]) => kind.test(source))?.[1];
    if (sign) check(code.some((it) => sign.test(text(it))), `${what} lights only ${code.map(text)}`);
    const mark = first.matches(".lit") ? ".lit" : ".read";
    click(first);
    check(line.matches(mark), `${what} is not lit back by "${text(first)}"`);
  });
}

/** @param {string} name */
function barsLightTheirSpills(name) {
  const code = allocatedOf(name);
  // A function that only jumps to another has nothing to allocate.
  if (!texts("#mir option").includes("greedy: no change")) choose("#mir select", "greedy");
  const lines = all("#mir .line:not(.old, .label)");
  same(lines.map(text), code.instructions.map((it) => it.text), `${name}: the allocated code`);
  const slotAt = (/** @type {number} */ at) => /^(?:SPILL|.* = RELOAD).* (slot\d+)$/.exec(code.instructions[at].text)?.[1];
  const accesses = [...lines.keys()].filter(slotAt);
  const unclaimed = new Set(accesses);
  const slots = new Set();
  click(find("#intervals h2 button"));
  for (const bar of new Map(all("#intervals .bar.spilled").map((it) => [it.dataset.k, it])).values()) {
    const slot = laneOf(bar);
    const what = `${name}: the bar of ${text(bar)} in ${slot}`;
    slots.add(slot);
    click(bar);
    const own = accesses.filter((at) => lines[at].matches(".own"));
    check(own.length > 0 && own.every((at) => slotAt(at) === slot && unclaimed.delete(at)), `${what} has the moves of another`);
    const stores = own.filter((at) => text(lines[at]).startsWith("SPILL"));
    for (const reload of own.filter((at) => !stores.includes(at))) {
      const reaching = storesReaching(code, reload);
      check(reaching.length > 0 && reaching.every((at) => stores.includes(at)), `${what} lacks a store for "${text(lines[reload])}"`);
    }
    const values = all("#ir .line.lit").map((line) => line.dataset.k);
    for (const at of own) {
      const moved = lines[at].dataset.v?.split(" ") ?? [];
      check(values.length === 0 || moved.some((key) => values.includes(key)), `${what} is not what "${text(lines[at])}" moves`);
    }
    for (const at of stores) {
      const register = /\$\w+/.exec(text(lines[at]))?.[0];
      const { block } = code.instructions[at];
      const writer = code.instructions.findLastIndex((it, index) => index < at && it.block === block && (it.text.startsWith(`${register} `) || it.text.includes(`def ${register}`)));
      if (writer >= 0 && !text(lines[writer]).startsWith("CALL")) {
        check(lines[writer].matches(".lit"), `${what} does not light "${text(lines[writer])}", whose result it stores`);
      }
    }
    const charted = new Set(all(".row.label").map((row) => row.textContent.split(":")[0]));
    for (const at of own.filter((it) => charted.has(code.instructions[it].block))) {
      same(blockOf(find(`.move[data-k="${lines[at].dataset.k}"]`)), code.instructions[at].block, `${what}: where a move is drawn`);
    }
    const offsets = new Set(texts("#assembly .own").flatMap((it) => /-?\d*\(%?(sp|s0|rsp|rbp)\)/.exec(it)?.[0] ?? []));
    check(offsets.size === 1, `${what} lights the addresses ${[...offsets]} in the assembly`);
    check(all("#spills .own").length === 1, `${what} has no entry in the list`);
  }
  click(find("#intervals h2 button"));
  // Any other slot only holds a value for a moment, while the moves of an edge are put in order.
  same([...unclaimed].filter((at) => slots.has(slotAt(at))).map((at) => text(lines[at])), [], `${name}: moves without a bar`);
}

// Laying out the panes after each of thousands of clicks takes most of the time, so they are folded.
for (const title of all("h2 button")) click(title);

run(
  ...Array.from(menu("#functions").options, ({ text: option }) => () => {
    choose("#functions", option);
    for (const test of [namesAgree, valuesLightTheirCode, barsLightTheirSpills]) test(option.slice(1));
  }),
);
