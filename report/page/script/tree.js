// The boxes of the flame graph. No tree is built. The stacks are sorted, so a box is a run of them,
// its children are found by searching, and any of its figures is the difference of two running sums.
import { NO_FUNCTION } from "./profile.js";
/** @import {Profile} from "./profile.js" */

/**
 * The stacks from `first` to `end` in the tree's order, which share `depth` functions.
 * @typedef {{fn: number, depth: number, first: number, end: number, parent: ?Box}} Box
 */

/** The first from which on `isBeyond` holds, or else `end`. It is near `from` more often than not.
 * @type {(from: number, end: number, isBeyond: (at: number) => boolean) => number} */
function firstBeyond(from, end, isBeyond) {
  let low = from,
    high = from;
  for (let step = 1; high < end && !isBeyond(high); step *= 2) {
    low = high + 1;
    high = Math.min(high + step, end);
  }
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (isBeyond(middle)) high = middle;
    else low = middle + 1;
  }
  return low;
}

/** @type {(stacks: Int32Array, profile: Profile) => void} */
function sortFromLeaves(stacks, { frames, firstFrame }) {
  // These settle most comparisons, and unlike the frames they fit in the cache.
  const leaves = stacks.map((stack) => frames[firstFrame[stack + 1] - 1]);
  stacks.sort((a, b) => {
    if (leaves[a] !== leaves[b]) return leaves[a] - leaves[b];
    for (
      let one = firstFrame[a + 1] - 1, other = firstFrame[b + 1] - 1;
      one >= firstFrame[a] && other >= firstFrame[b];
      one--, other--
    )
      if (frames[one] !== frames[other]) return frames[one] - frames[other];
    return firstFrame[a + 1] - firstFrame[a] - (firstFrame[b + 1] - firstFrame[b]);
  });
}

export class Tree {
  /** @param {Profile} profile @param {boolean} isInverted */
  constructor(profile, isInverted) {
    this.profile = profile;
    this.isInverted = isInverted;
    this.order = profile.own.map((_, stack) => stack);
    if (isInverted) sortFromLeaves(this.order, profile);
    /** @type {Box} */
    this.root = { fn: NO_FUNCTION, depth: 0, first: 0, end: this.order.length, parent: null };
    /** @type {WeakMap<Float64Array, Float64Array>} */
    this.runningSums = new WeakMap();
  }

  /** NO_FUNCTION if the stack has ended by then. @param {number} stack @param {number} depth @returns {number} */
  functionAt(stack, depth) {
    const { frames, firstFrame } = this.profile,
      first = firstFrame[stack],
      end = firstFrame[stack + 1];
    if (depth >= end - first) return NO_FUNCTION;
    return frames[this.isInverted ? end - 1 - depth : first + depth];
  }

  /** How many functions two stacks start with alike. @param {number} a @param {number} b @returns {number} */
  sharedDepth(a, b) {
    for (let depth = 0; ; depth++) {
      const fn = this.functionAt(a, depth);
      if (fn === NO_FUNCTION || fn !== this.functionAt(b, depth)) return depth;
    }
  }

  /** By position, and one more. @param {Float64Array} byStack @returns {Float64Array} */
  runningSumsOf(byStack) {
    let sums = this.runningSums.get(byStack);
    if (sums) return sums;
    this.runningSums.set(byStack, (sums = new Float64Array(byStack.length + 1)));
    for (let at = 0; at < byStack.length; at++) sums[at + 1] = sums[at] + byStack[this.order[at]];
    return sums;
  }

  /** @param {Float64Array} byStack @param {{first: number, end: number}} box @returns {number} */
  sum(byStack, box) {
    const sums = this.runningSumsOf(byStack);
    return sums[box.end] - sums[box.first];
  }

  /** The first position in a box whose next function comes after `fn`.
   * @param {Box} box @param {number} fn @param {number} from @returns {number} */
  endOf(box, fn, from = box.first) {
    return firstBeyond(from, box.end, (at) => this.functionAt(this.order[at], box.depth) > fn);
  }

  /** It is empty if there is no such. @param {Box} box @param {number} fn @returns {Box} */
  child(box, fn) {
    const first = this.endOf(box, fn - 1);
    return { fn, depth: box.depth + 1, first, end: this.endOf(box, fn, first), parent: box };
  }

  /**
   * Those that have some weight, and at least `least`: by name, or in an inverted tree the heaviest first.
   * @param {Box} box @param {Float64Array} weights @param {number} least @returns {Box[]}
   */
  children(box, weights, least = 0) {
    const sums = this.runningSumsOf(weights),
      found = [];
    const enough = Math.max(least, Number.MIN_VALUE);
    // Children that end before so much has been added up are too light, and are never looked at.
    for (let from = this.endOf(box, NO_FUNCTION); sums[box.end] - sums[from] >= enough;) {
      const inside = firstBeyond(from, box.end, (at) => sums[at + 1] - sums[from] >= enough);
      const fn = this.functionAt(this.order[inside], box.depth);
      const first = this.endOf(box, fn - 1, from),
        end = this.endOf(box, fn, inside);
      if (sums[end] - sums[first] >= enough) found.push({ fn, depth: box.depth + 1, first, end, parent: box });
      from = end;
    }
    return this.isInverted ? found.sort((a, b) => sums[b.end] - sums[b.first] - (sums[a.end] - sums[a.first])) : found;
  }

  /** The deepest box along these functions that has weight. @param {number[]} path @param {Float64Array} weights @returns {Box} */
  follow(path, weights) {
    let box = this.root;
    for (const fn of path) {
      const child = this.child(box, fn);
      if (fn === NO_FUNCTION || !(this.sum(weights, child) > 0)) break;
      box = child;
    }
    return box;
  }

  /** The box of this depth that a position is in. @param {number} at @param {number} depth @returns {Box} */
  boxAt(at, depth) {
    let box = this.root;
    while (box.depth < depth) box = this.child(box, this.functionAt(this.order[at], box.depth));
    return box;
  }

  /** The part of a box that is its function's self time. @param {Box} box @param {Float64Array} weights @returns {number} */
  selfOf(box, weights) {
    const { frames, firstFrame, own } = this.profile;
    let self = 0;
    for (let at = box.first; at < box.end; at++) {
      const stack = this.order[at],
        end = firstFrame[stack + 1];
      if (own[stack] !== box.fn || !weights[stack]) continue;
      // In a recursion, it is that of the innermost call.
      const frame = this.isInverted ? end - box.depth : firstFrame[stack] + box.depth - 1;
      if (frames.lastIndexOf(box.fn, end - 1) === frame) self += weights[stack];
    }
    return self;
  }
}

/** The functions from the root down to a box. @type {(box: Box) => number[]} */
export function pathOf(box) {
  const path = [];
  for (let each = box; each.parent; each = each.parent) path.push(each.fn);
  return path.reverse();
}

/** @type {(outer: Box, inner: Box) => boolean} */
export const encloses = (outer, inner) =>
  outer.depth <= inner.depth && outer.first <= inner.first && inner.end <= outer.end;
