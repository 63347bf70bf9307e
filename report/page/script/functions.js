// The figures of functions, wherever they are in the stacks. A stack counts once for a function,
// however often that is in it. Self and total are as `perfsift report` has them.
/** @import {Profile} from "./profile.js" */
/** @import {Sums} from "./choice.js" */

/** @typedef {{self: Float64Array, total: Float64Array, selfSamples: Float64Array, totalSamples: Float64Array}} Figures By function. */

/** @type {(profile: Profile, sums: Sums) => Figures} */
export function sumByFunction({ functions, frames, firstFrame, own }, { weight, samples }) {
  const [self, total, selfSamples, totalSamples] = [0, 0, 0, 0].map(() => new Float64Array(functions.length));
  const lastStack = new Int32Array(functions.length).fill(-1);
  for (let stack = 0; stack < own.length; stack++) {
    const heft = weight[stack], count = samples[stack];
    if (!heft && !count) continue;
    self[own[stack]] += heft;
    selfSamples[own[stack]] += count;
    // A stack that was cut, or that is garbage, may lack its own function.
    for (let at = firstFrame[stack], end = firstFrame[stack + 1]; at <= end; at++) {
      const fn = at < end ? frames[at] : own[stack];
      if (lastStack[fn] === stack) continue;
      lastStack[fn] = stack;
      total[fn] += heft;
      totalSamples[fn] += count;
    }
  }
  return { self, total, selfSamples, totalSamples };
}

/** By function: the weight in which it calls `fn`, and in which `fn` calls it.
 * @type {(profile: Profile, weights: Float64Array, fn: number) => {callers: Float64Array, callees: Float64Array}} */
export function neighboursOf({ functions, frames, firstFrame }, weights, fn) {
  const sums = [0, 0].map(() => new Float64Array(functions.length));
  const lastStacks = sums.map(() => new Int32Array(functions.length).fill(-1));
  /** @type {(way: number, other: number, stack: number) => void} */
  const add = (way, other, stack) => {
    if (lastStacks[way][other] !== stack) sums[way][other] += weights[stack];
    lastStacks[way][other] = stack;
  };
  for (let stack = 0; stack < weights.length; stack++) {
    if (!weights[stack]) continue;
    for (let first = firstFrame[stack], end = firstFrame[stack + 1], at = first; at < end; at++) {
      if (frames[at] !== fn) continue;
      if (at > first) add(0, frames[at - 1], stack);
      if (at + 1 < end) add(1, frames[at + 1], stack);
    }
  }
  return { callers: sums[0], callees: sums[1] };
}

/** The indexes of the greatest values, in order, without NaN. Ties go by index.
 * @type {(values: Float64Array, most: number) => number[]} */
export function greatest(values, most) {
  // The built-in sort of numbers is many times faster than one with a comparison.
  const sorted = values.filter((value) => !Number.isNaN(value)).sort(), least = sorted[Math.max(sorted.length - most, 0)];
  const above = [], level = [];
  for (let i = 0; i < values.length; i++) {
    if (values[i] > least) above.push(i);
    else if (values[i] === least && level.length < most) level.push(i);
  }
  return [...above.sort((a, b) => values[b] - values[a]), ...level].slice(0, most);
}
