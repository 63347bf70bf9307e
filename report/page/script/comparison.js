// A comparison has two sides. Which functions changed by more than noise was decided by
// `perfsift diff`. The rule that colours a box is that of report/page/changes.c.
import { sumByStack, statesOf } from "./choice.js";
import { signedPercent } from "./format.js";
/** @import {Profile} from "./profile.js" */
/** @import {Sums} from "./choice.js" */
/** @import {Change, Comparison, Rule} from "./data.js" */
/** @import {Box, Tree} from "./tree.js" */

/**
 * All by stack, and in the periods of a side's mean recording. `gain` is that of a stack whose own
 * function is significant, at the baseline's pace.
 * @typedef {{times: Float64Array[], variances: Float64Array[], gain: Float64Array, gainVariance: Float64Array}} Gains
 * @typedef {{comparison: Comparison, before: Sums, after: Sums, gains: Gains}} Sides
 */

/** @type {(profile: Profile, comparison: Comparison, hidden: string) => Sides} */
export function compareSides(profile, comparison, hidden) {
  const sides = [comparison.before, comparison.after];
  const sums = sides.map(({ whole }, side) => {
    const threads = Uint8Array.from(sides, (_, each) => Number(each === side));
    return {
      ...sumByStack(profile, { stretch: null, threads, states: statesOf(profile, hidden) }),
      totalWeight: whole,
    };
  });
  const times = sums.map(({ weight }, side) => weight.map((each) => each / sides[side].runs));
  const variances = times.map((byStack, side) =>
    byStack.map((time, stack) => time ** 2 / Math.max(sums[side].samples[stack], 1)),
  );
  const gain = new Float64Array(profile.own.length);
  const gainVariance = new Float64Array(profile.own.length);
  profile.own.forEach((fn, stack) => {
    const pace = profile.changes[fn]?.[3];
    if (!pace) return;
    gain[stack] = times[1][stack] / pace - times[0][stack];
    gainVariance[stack] = variances[0][stack] + variances[1][stack] / pace ** 2;
  });
  return { comparison, before: sums[0], after: sums[1], gains: { times, variances, gain, gainVariance } };
}

/** The key of a box's paint. @type {(tree: Tree, sides: Sides, box: Box, coloursNoise: boolean) => string} */
export function paintOfChange(tree, { comparison, gains }, box, coloursNoise) {
  const rule = /** @type {Rule} */ (tree.profile.rule);
  const [before, after] = gains.times.map((times) => tree.sum(times, box));
  const pace = coloursNoise
    ? (comparison.drift ?? 1)
    : Math.min(Math.max(after / before, rule.least_pace), rule.most_pace);
  const noise =
    rule.box_sigmas * Math.sqrt(tree.sum(gains.variances[0], box) + tree.sum(gains.variances[1], box) / pace ** 2);
  let gain = after / pace - before;
  if (!coloursNoise && !(Math.abs(gain) > Math.max(noise, rule.box_share * before, rule.least_gain))) {
    gain = tree.sum(gains.gain, box);
    if (Math.abs(gain) <= rule.gain_sigmas * Math.sqrt(tree.sum(gains.gainVariance, box))) return "noise";
  }
  const isMuch = Math.abs(gain) >= rule.much_share * (before + Math.max(gain, 0));
  if (gain > 0) return isMuch ? "muchMore" : "more";
  return !gain ? "noise" : isMuch ? "muchLess" : "less";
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
