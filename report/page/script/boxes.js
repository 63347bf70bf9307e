// What a box of the flame graph looks like, and what is said of it. Figures come before the name,
// so a long name can't hide them.
import { changeText, paintOfChange } from "./comparison.js";
import { amount, duration, percent, weightText } from "./format.js";
import { NO_FUNCTION, STATES } from "./profile.js";
/** @import {Page, Paint} from "./data.js" */
/** @import {Profile} from "./profile.js" */
/** @import {Scene} from "./scene.js" */
/** @import {Sums} from "./choice.js" */
/** @import {Box} from "./tree.js" */

/** Of a name, with the blank before it, that make it worth showing a figure too. */
const FEWEST_LETTERS = 7;

/** @type {(page: Page, key: string) => Paint} */
export const paintOf = (page, key) => page.paints.find((paint) => paint.key === key) ?? page.paints[0];

/** From left to right: the key of each paint, and its share of the box.
 * @type {(scene: Scene, box: Box) => [string, number][]} */
export function paintsOfBox({ profile, tree, sums, sides, stateWeights, view }, box) {
  if (sides) return [[paintOfChange(tree, sides, box, Boolean(view.noise)), 1]];
  if (!stateWeights.length) return [[profile.kindOf(box.fn), 1]];
  return stateWeights.map((weights, state) => [STATES[state], tree.sum(weights, box) / tree.sum(sums.weight, box)]);
}

/** @type {(scene: Scene, sums: Sums, box: Box) => number} */
const shareOf = ({ tree }, sums, box) => (sums.totalWeight ? tree.sum(sums.weight, box) / sums.totalWeight : 0);

/** With the figure first, if that leaves room for a name. @type {(scene: Scene, box: Box, columns: number) => string} */
export function labelOfBox(scene, box, columns) {
  const { sides } = scene,
    name = scene.profile.nameOf(box.fn, scene.hasWholeNames);
  const figure = sides
    ? `${(100 * shareOf(scene, sides.before, box)).toFixed(1)}→${percent(shareOf(scene, sides.after, box), 1, 1)}`
    : percent(shareOf(scene, scene.sums, box), 1, 1);
  const start = columns >= figure.length + FEWEST_LETTERS ? `${figure} ` : "";
  // Of a name that doesn't fit, the part after its scopes says more than "std::__".
  const label =
    start + (start.length + name.length > columns && !scene.hasWholeNames ? name.replace(/^.*::(?=.)/, "") : name);
  return label.length > columns ? `${label.slice(0, columns - 1)}…` : label;
}

/** "inlined in libc.so.6". @type {(profile: Profile, fn: number) => string} */
export function whereabouts(profile, fn) {
  const binary = profile.binaryOf(fn);
  if (fn !== NO_FUNCTION && profile.kindOf(fn) === "command") return "(a command)";
  if (profile.kindOf(fn) === "nameless") return "(code without a name)";
  return [profile.isInlined(fn) ? "inlined" : "", binary && `in ${binary}`].filter(Boolean).join(" ");
}

/** @type {(scene: Scene, box: Box) => string[]} */
export function figuresOfBox(scene, box) {
  const { profile, tree, sums, sides, stateWeights } = scene,
    weight = tree.sum(sums.weight, box);
  if (sides) {
    const [before, after] = [sides.before, sides.after].map((sums, side) => {
      const time = weightText(profile, tree.sum(sides.gains.times[side], box));
      return `${percent(shareOf(scene, sums, box), 1)} ${side ? "after" : "before"} (${time})`;
    });
    const own = changeText(profile.changes[box.fn]);
    return [
      before,
      after,
      paintOf(profile.page, paintOfChange(tree, sides, box, false)).legend,
      ...(own ? [`the function's own change ${own}`] : []),
    ];
  }
  const self = tree.selfOf(box, sums.weight);
  const hasSelf = self || !(profile.isInlined(box.fn) || ["command", "remark"].includes(profile.kindOf(box.fn)));
  return [
    `${percent(weight, sums.totalWeight)} total (${amount(profile, weight, tree.sum(sums.samples, box))})`,
    ...(hasSelf ? [`${percent(self, sums.totalWeight)} self`] : []),
    ...stateWeights.flatMap((weights, state) =>
      tree.sum(weights, box) ? [`${duration(tree.sum(weights, box))} ${STATES[state]}`] : [],
    ),
  ];
}
