// The figures of functions, wherever they are in the stacks. A stack counts once for a function,
// however often that is in it. Self and total are as `perfsift report` has them.
/** @import {Profile} from "./profile.js" */

/**
 * The runs of stacks that a function is in, each as three numbers: the function, the first stack and
 * the one after the last. A call inside another of the same function makes none.
 * @type {(profile: Profile) => Int32Array}
 */
export function outermostCalls({ functions, frames, firstFrame, shared, own, strays }) {
  const runs = new Int32Array(3 * (frames.length - shared.reduce((sum, count) => sum + count, 0) + strays.length));
  const calls = new Int32Array(functions.length),
    entered = new Int32Array(functions.length);
  let size = 0;
  for (let stack = 0; stack < own.length; stack++) {
    const first = firstFrame[stack],
      end = firstFrame[stack + 1];
    for (let at = first + shared[stack]; at < end; at++) if (!calls[frames[at]]++) entered[frames[at]] = stack;
    for (let at = first + (stack + 1 < own.length ? shared[stack + 1] : 0); at < end; at++) {
      if (--calls[frames[at]]) continue;
      runs[size++] = frames[at];
      runs[size++] = entered[frames[at]];
      runs[size++] = stack + 1;
    }
  }
  strays.forEach((stack, i) => runs.set([own[stack], stack, stack + 1], size + 3 * i));
  return runs.subarray(0, size + 3 * strays.length);
}

/** @type {(profile: Profile, runs: Int32Array, byStack: Float64Array) => {self: Float64Array, total: Float64Array}} */
export function sumByFunction({ functions, own }, runs, byStack) {
  const self = new Float64Array(functions.length),
    total = new Float64Array(functions.length);
  const running = new Float64Array(own.length + 1);
  for (let stack = 0; stack < own.length; stack++) {
    self[own[stack]] += byStack[stack];
    running[stack + 1] = running[stack] + byStack[stack];
  }
  for (let at = 0; at < runs.length; at += 3) total[runs[at]] += running[runs[at + 2]] - running[runs[at + 1]];
  return { self, total };
}

/** Who calls `fn`, and whom it calls. Each list has pairs of numbers: a stack, and a function.
 * @type {(profile: Profile, fn: number) => {callers: number[], callees: number[]}} */
export function neighboursOf({ functions, frames, firstFrame }, fn) {
  /** @type {number[][]} */
  const [callers, callees] = [[], []];
  const lastAsCaller = new Int32Array(functions.length).fill(-1),
    lastAsCallee = lastAsCaller.slice();
  for (let stack = 0; stack + 1 < firstFrame.length; stack++)
    for (let first = firstFrame[stack], end = firstFrame[stack + 1], at = first; at < end; at++) {
      if (frames[at] !== fn) continue;
      if (at > first && lastAsCaller[frames[at - 1]] !== stack)
        callers.push((lastAsCaller[frames[at - 1]] = stack), frames[at - 1]);
      if (at + 1 < end && lastAsCallee[frames[at + 1]] !== stack)
        callees.push((lastAsCallee[frames[at + 1]] = stack), frames[at + 1]);
    }
  return { callers, callees };
}

/** By function. @type {(profile: Profile, pairs: number[], weights: Float64Array) => Float64Array} */
export function sumNeighbours({ functions }, pairs, weights) {
  const sums = new Float64Array(functions.length);
  for (let at = 0; at < pairs.length; at += 2) sums[pairs[at + 1]] += weights[pairs[at]];
  return sums;
}

/** The indexes of the greatest values, in order, without NaN. Ties go by index.
 * @type {(values: ArrayLike<number>, most: number) => number[]} */
export function greatest(values, most) {
  /** @type {(indexes: number[]) => number[]} */
  const best = (indexes) => indexes.sort((a, b) => values[b] - values[a]).slice(0, most);
  /** @type {number[]} */
  let found = [];
  for (let i = 0, least = -Infinity; i < values.length; i++) {
    if (!(values[i] > least) || found.push(i) < 2 * most) continue;
    found = best(found);
    least = values[found[most - 1]];
  }
  return best(found);
}
