// A search finds functions by their short or their whole name, in any case.
import { greatest } from "./functions.js";
import { NO_FUNCTION } from "./profile.js";
/** @import {Profile} from "./profile.js" */
/** @import {Tree} from "./tree.js" */

/**
 * @typedef {object} Search
 * @property {Uint8Array} functions Which match.
 * @property {Uint8Array} stacks Which have one of those.
 * @property {boolean} isInvalid It is no regular expression, and matches nothing.
 */

/** More than anyone would step through. */
const MOST_STOPS = 1000;

/** @type {(profile: Profile, text: string, isRegex: boolean) => ?Search} */
export function searchFor({ functions, frames, firstFrame, own }, text, isRegex) {
  if (!text) return null;
  const search = { functions: new Uint8Array(functions.length), stacks: new Uint8Array(own.length), isInvalid: false };
  let pattern;
  try {
    pattern = new RegExp(isRegex ? text : text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), "i");
  } catch {
    return { ...search, isInvalid: true };
  }
  functions.forEach(([name, short], fn) => {
    search.functions[fn] = Number(pattern.test(name) || (short !== null && pattern.test(short)));
  });
  for (let stack = 0; stack < own.length; stack++)
    for (let at = firstFrame[stack]; at < firstFrame[stack + 1] && !search.stacks[stack]; at++)
      search.stacks[stack] = search.functions[frames[at]];
  return search;
}

/** The boxes that match: how many, and where the widest are.
 * @type {(tree: Tree, weights: Float64Array, search: Search) => {count: number, stops: {at: number, depth: number}[]}} */
export function matchingBoxes(tree, weights, search) {
  /** @type {number[][]} */
  const [ats, depths, widths, open] = [[], [], [], []];
  let before = -1;
  tree.order.forEach((stack, at) => {
    if (!weights[stack] || !search.stacks[stack]) return;
    const shared = before < 0 ? 0 : tree.sharedDepth(before, stack);
    while (open.length && depths[open[open.length - 1]] > shared) open.pop();
    for (let depth = shared, fn; (fn = tree.functionAt(stack, depth)) !== NO_FUNCTION; depth++) {
      if (!search.functions[fn]) continue;
      open.push(ats.length);
      ats.push(at);
      depths.push(depth + 1);
      widths.push(0);
    }
    for (const box of open) widths[box] += weights[stack];
    before = stack;
  });
  const stops = greatest(widths, MOST_STOPS).map((box) => ({ at: ats[box], depth: depths[box] }));
  return { count: ats.length, stops };
}
