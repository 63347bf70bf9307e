// Which cells count: a stretch of time, some threads, some states. Each sum here is one pass over
// the cells, and all else on the page is made from the sums by stack.
import { STATES } from "./profile.js";
import { itemsOf } from "./view.js";
/** @import {Profile} from "./profile.js" */

/**
 * @typedef {{first: number, end: number}} Stretch Slots, from 0. `end` is no part of it.
 * @typedef {{stretch: ?Stretch, threads: Uint8Array, states: Uint8Array}} Choice
 * @typedef {{weight: Float64Array, samples: Float64Array, totalWeight: number, totalSamples: number}} Sums By stack.
 */

const NS_PER_MS = 1e6;

/** @type {(profile: Profile, time: string) => ?Stretch} */
function stretchOf(profile, time) {
  const [from, to] = time.split("-").map((ms) => (Number(ms) * NS_PER_MS) / (profile.page.axis?.interval_ns ?? NaN));
  const first = Math.max(Math.floor(from), 0),
    end = Math.min(Math.ceil(to), profile.slots);
  return first < end ? { first, end } : null;
}

/** As the view has it. @type {(profile: Profile, stretch: Stretch) => string} */
export function timeOf(profile, { first, end }) {
  const ms = (profile.page.axis?.interval_ns ?? 0) / NS_PER_MS;
  return first <= 0 && end >= profile.slots ? "" : `${first * ms}-${end * ms}`;
}

/** By thread. @type {(profile: Profile, list: string) => Uint8Array} */
function threadsOf(profile, list) {
  const wanted = new Set(itemsOf(list));
  return Uint8Array.from(profile.threads, ([pid, tid]) =>
    Number(!wanted.size || wanted.has(`${pid}`) || wanted.has(`${pid}.${tid}`)),
  );
}

/** @type {(profile: Profile, hidden: string) => Uint8Array} */
export const statesOf = (profile, hidden) =>
  Uint8Array.from(STATES, (state) => Number(!profile.page.is_wall || !itemsOf(hidden).includes(state)));

/** From those parts of the view. @type {(profile: Profile, time: string, threads: string, hidden: string) => Choice} */
export const choiceOf = (profile, time, threads, hidden) => ({
  stretch: stretchOf(profile, time),
  threads: threadsOf(profile, threads),
  states: statesOf(profile, hidden),
});

/** The least and the greatest slot that a cell may have. @type {(stretch: ?Stretch) => [number, number]} */
const boundsOf = (stretch) => (stretch ? [stretch.first + 1, stretch.end] : [0, 2 ** 30]);

/** @type {(profile: Profile, choice: Choice) => Sums} */
export function sumByStack({ firstCell, slot, thread, state, weight, samples }, { stretch, threads, states }) {
  const [least, most] = boundsOf(stretch),
    byStack = [0, 0].map(() => new Float64Array(state.length));
  let totalWeight = 0,
    totalSamples = 0;
  for (let stack = 0; stack < state.length; stack++) {
    let heft = 0,
      count = 0;
    // Without a branch, as which cells count can't be foreseen.
    for (let cell = firstCell[stack], end = states[state[stack]] ? firstCell[stack + 1] : 0; cell < end; cell++) {
      const counts = threads[thread[cell]] & ~(((slot[cell] - least) | (most - slot[cell])) >> 31);
      heft += counts * weight[cell];
      count += counts * samples[cell];
    }
    totalWeight += byStack[0][stack] = heft;
    totalSamples += byStack[1][stack] = count;
  }
  return { weight: byStack[0], samples: byStack[1], totalWeight, totalSamples };
}

/**
 * Adds up a column of the chosen cells by another, in the stacks that `has` accepts.
 * @type {(profile: Profile, choice: Choice, amounts: Float64Array, groups: Int32Array, count: number,
 *         has?: (stack: number) => boolean) => Float64Array}
 */
export function sumByColumn(profile, { stretch, threads, states }, amounts, groups, count, has = () => true) {
  const { firstCell, slot, thread, state } = profile,
    [least, most] = boundsOf(stretch);
  const sums = new Float64Array(count);
  for (let stack = 0; stack < state.length; stack++)
    for (
      let cell = firstCell[stack], end = states[state[stack]] && has(stack) ? firstCell[stack + 1] : 0;
      cell < end;
      cell++
    )
      if (threads[thread[cell]] && slot[cell] >= least && slot[cell] <= most) sums[groups[cell]] += amounts[cell];
  return sums;
}
