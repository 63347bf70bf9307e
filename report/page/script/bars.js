// What the timeline shows: bars, each a pile of layers, and the figures of a stretch of them.
import { paintOf } from "./boxes.js";
import { choiceOf, sumByColumn } from "./choice.js";
import { duration, grouped } from "./format.js";
import { lostIn, sumIn } from "./ledger.js";
import { STATES } from "./profile.js";
/** @import {Stretch} from "./choice.js" */
/** @import {Ledger} from "./ledger.js" */
/** @import {Profile} from "./profile.js" */
/** @import {Search} from "./search.js" */

/**
 * @typedef {{name: string, colour: string, bySlot: Float64Array}} Layer Its colour may be a name in page.css.
 * @typedef {{layers: Layer[], heights: Float64Array, ceiling: number}} Bars From the bottom up. Above the ceiling, a bar is cut.
 */

/** No bar is drawn more than so many times as tall as the one that this share of them is below. */
const TALLEST_RATIO = 3,
  USUAL_SHARE = 0.75;

/** @type {(a: Float64Array, b: Float64Array) => Float64Array} */
const without = (a, b) => a.map((value, slot) => Math.max(value - b[slot], 0));

/** Samples by their fate; under --wall, time by its state.
 * @type {(profile: Profile, ledger: Ledger, threads: string, hidden: string, search: ?Search) => Bars} */
export function barsOf(profile, ledger, threads, hidden, search) {
  const { page } = profile,
    choice = choiceOf(profile, "", threads, hidden);
  /** @type {(has: (stack: number) => boolean) => Float64Array} */
  const overTime = (has) =>
    sumByColumn(
      profile,
      choice,
      page.is_wall ? profile.weight : profile.samples,
      profile.slot,
      profile.slots + 1,
      has,
    ).subarray(1);
  /** @type {(stack: number) => boolean} */
  const matches = (stack) => search?.stacks[stack] === 1;
  const matched = overTime(matches);
  /** @type {Layer[]} */
  const layers = [{ name: "matches", colour: "matched-time", bySlot: matched }];
  if (page.is_wall) {
    layers.push(
      ...STATES.map((name, state) => ({
        name,
        colour: paintOf(page, name).colour,
        bySlot: overTime((stack) => profile.state[stack] === state && !matches(stack)),
      })),
    );
  } else {
    const chosen = overTime((stack) => !matches(stack));
    layers.push(
      { name: "kept", colour: "kept", bySlot: chosen },
      { name: "not chosen", colour: "others", bySlot: without(without(ledger.kept, matched), chosen) },
      { name: "filtered", colour: "filtered", bySlot: ledger.filtered },
      { name: "lost", colour: "lost", bySlot: ledger.lost },
    );
  }
  const heights = matched.map((_, slot) => layers.reduce((sum, layer) => sum + layer.bySlot[slot], 0));
  const sorted = heights.filter((height) => height > 0).sort();
  const ceiling = Math.min(
    sorted.at(-1) ?? 1,
    TALLEST_RATIO * (sorted[Math.ceil(USUAL_SHARE * (sorted.length - 1))] ?? 1),
  );
  return { layers, heights, ceiling };
}

/** What the ledger has beyond the kept samples. @type {(ledger: Ledger, stretch: Stretch) => string[]} */
export function missingIn(ledger, stretch) {
  const filtered = sumIn(ledger.filtered, stretch),
    lost = lostIn(ledger, stretch),
    said = [];
  if (filtered) said.push(`about ${grouped(filtered)} filtered`);
  if (lost.count) said.push(`${lost.isExact ? "" : "up to "}${grouped(lost.count)} lost`);
  else if (sumIn(ledger.blind, stretch)) said.push("some may have been lost");
  return said;
}

/** @type {(profile: Profile, bars: Bars, ledger: Ledger, stretch: Stretch) => string[]} */
export function figuresIn(profile, { layers }, ledger, stretch) {
  /** @type {(...names: string[]) => number} */
  const sumOf = (...names) =>
    layers.reduce((sum, layer) => sum + (names.includes(layer.name) ? sumIn(layer.bySlot, stretch) : 0), 0);
  const matched = sumOf("matches"),
    others = sumOf("not chosen");
  const kept = profile.page.is_wall
    ? ["matches", ...STATES]
        .filter((name) => sumOf(name))
        .map((name) => `${duration(sumOf(name))} ${matched && name !== "matches" ? "other " : ""}${name}`)
    : [
        `${grouped(sumOf("matches", "kept"))} kept`,
        ...(matched ? [`${grouped(matched)} of them match`] : []),
        ...(others ? [`${grouped(others)} more are not chosen`] : []),
      ];
  return [...kept, ...missingIn(ledger, stretch)];
}
