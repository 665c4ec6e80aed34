// What is known of a function without the page: its text in the input, and what other runs of the
// compiler print for it.

import { read } from "./user.js";

const INPUT = read("input.ll").split("\n");
const ASSEMBLY = read("input.s");
const ALLOCATED = read("allocated.txt");

/** The text from `start` up to `end`, which follows it. */
const between = (/** @type {string} */ text, /** @type {string} */ start, /** @type {string} */ end) => {
  const first = text.indexOf(start);
  if (first < 0) throw new Error(`the evidence has no ${start}`);
  return text.slice(first, text.indexOf(end, first));
};

/**
 * The values and blocks that some IR names. zlib's all have numbers.
 * @param {string} text
 */
export function namesIn(text) {
  return Array.from(text.matchAll(/%\d+/g), ([name]) => name);
}

/**
 * A function of the input.
 * @param {string} name
 */
export function inputOf(name) {
  const first = INPUT.findIndex((line) => line.startsWith("define") && line.includes(`@${name}(`));
  const args = namesIn(INPUT[first]);
  /** @type {Map<number, { block: string, text: string }>} By line. */
  const instructions = new Map();
  const blocks = [`%${args.length}`];
  let latest = { block: "", text: "" };
  for (let index = first + 1; INPUT[index] !== "}"; index += 1) {
    const line = INPUT[index];
    if (/^\d+:/.test(line)) {
      blocks.push(`%${parseInt(line)}`);
    } else if (/^ {2}[%a-z]/.test(line)) {
      latest = { block: blocks[blocks.length - 1], text: line.trim() };
      instructions.set(index + 1, latest);
    } else {
      latest.text += line;
    }
  }
  return { args, blocks, instructions };
}

/**
 * The instructions of a function's assembly.
 * @param {string} name
 */
export function assemblyOf(name) {
  const lines = between(ASSEMBLY, `\n${name}:`, `\t.size\t${name},`).split("\n");
  return lines.filter((line) => /^\t[a-z]/.test(line)).map((line) => line.trim().replace(/\s+/g, " "));
}

/**
 * The instructions of a function after allocation, each with its block, and the edges into each block.
 * @param {string} name
 */
export function allocatedOf(name) {
  /** @type {{ block: string, text: string }[]} */
  const instructions = [];
  /** @type {Map<string, string[]>} */
  const predecessors = new Map();
  const listing = between(ALLOCATED, `function @${name} {`, "\n}");
  let block = "";
  for (const line of listing.split("\n")) {
    if (line.startsWith("bb")) {
      block = line.split(":")[0];
    } else if (block) {
      instructions.push({ block, text: line.trim() });
      for (const [target] of line.matchAll(/\bbb\d+/g)) predecessors.set(target, [...(predecessors.get(target) ?? []), block]);
    }
  }
  for (const [, table, targets] of listing.matchAll(/(table\d+) (?:relative )?\((.*)\)/g)) {
    const source = new RegExp(`^(bb\\d+):.* through ${table}\\b`, "m").exec(listing)?.[1] ?? "";
    for (const target of targets.split(", ")) predecessors.set(target, [...(predecessors.get(target) ?? []), source]);
  }
  return { instructions, predecessors };
}

/**
 * The positions of the stores that can reach the reload at `position`.
 * @param {ReturnType<typeof allocatedOf>} code
 * @param {number} position
 */
export function storesReaching({ instructions, predecessors }, position) {
  const slot = /slot\d+$/.exec(instructions[position].text)?.[0];
  const stores = [];
  const ends = [position - 1];
  const blocks = [instructions[position].block];
  const seen = new Set();
  for (const [index, block] of blocks.entries()) {
    let at = ends[index];
    const isStore = () => instructions[at].text.startsWith("SPILL") && instructions[at].text.endsWith(` ${slot}`);
    while (instructions[at]?.block === block && !isStore()) at -= 1;
    if (instructions[at]?.block === block) {
      stores.push(at);
      continue;
    }
    for (const source of (predecessors.get(block) ?? []).filter((it) => !seen.has(it))) {
      seen.add(source);
      blocks.push(source);
      ends.push(instructions.findLastIndex((it) => it.block === source));
    }
  }
  return stores;
}
