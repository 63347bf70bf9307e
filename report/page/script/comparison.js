// A comparison has two sides. Which functions changed by more than noise was decided by
// `perfsift diff`, and a box is coloured by those that are under it, as in report/page/palette.h.
import { sumByStack, statesOf } from "./choice.js";
import { signedPercent } from "./format.js";
/** @import {Profile} from "./profile.js" */
/** @import {Sums} from "./choice.js" */
/** @import {Change, Comparison} from "./data.js" */
/** @import {Box, Tree} from "./tree.js" */

/**
 * By stack, in the periods of a side's mean recording, at the baseline's pace.
 * @typedef {{before: Float64Array, gain: Float64Array, squares: Float64Array}} Gains
 * @typedef {{comparison: Comparison, before: Sums, after: Sums, gains: Gains}} Sides
 */

/** @type {(profile: Profile, comparison: Comparison, hidden: string, coloursNoise: boolean) => Sides} */
export function compareSides(profile, comparison, hidden, coloursNoise) {
  const [before, after] = [
    [1, 0],
    [0, 1],
  ].map((side) =>
    sumByStack(profile, { stretch: null, threads: Uint8Array.from(side), states: statesOf(profile, hidden) }),
  );
  const [runsBefore, runsAfter] = [comparison.before, comparison.after].map((side) => Math.max(side.runs, 1));
  const gains = {
    before: before.weight.map((weight) => weight / runsBefore),
    gain: before.weight.map(() => 0),
    squares: before.weight.map(() => 0),
  };
  profile.own.forEach((fn, stack) => {
    const pace = profile.changes[fn]?.[3] || (coloursNoise ? (comparison.drift ?? 1) : 0);
    if (!pace) return;
    const was = gains.before[stack],
      is = after.weight[stack] / runsAfter / pace;
    gains.gain[stack] = is - was;
    if (!coloursNoise)
      gains.squares[stack] =
        was ** 2 / Math.max(before.samples[stack], 1) + is ** 2 / Math.max(after.samples[stack], 1);
  });
  return { comparison, before, after, gains };
}

/** The key of a box's paint. @type {(tree: Tree, gains: Gains, box: Box) => string} */
export function paintOfChange(tree, gains, box) {
  const { noise_sigmas, much_change } = tree.profile.page,
    gain = tree.sum(gains.gain, box);
  const isMuch = Math.abs(gain) >= much_change * (tree.sum(gains.before, box) + Math.max(gain, 0));
  if (Math.abs(gain) <= noise_sigmas * Math.sqrt(tree.sum(gains.squares, box))) return "noise";
  if (gain > 0) return isMuch ? "muchMore" : "more";
  return isMuch ? "muchLess" : "less";
}

/** As `perfsift diff` prints it: "+16%..+50% *". @type {(change: Change | null | undefined) => string} */
export function changeText(change) {
  if (!change) return "";
  const [ratio, low, high, pace] = change,
    mark = pace ? " *" : "";
  if (!low && high === null) return "";
  if (!ratio) return (ratio === null ? "new" : "gone") + mark;
  return `${signedPercent((low ?? 0) - 1, 0)}..${high === null ? "" : signedPercent(high - 1, 0)}${mark}`;
}
