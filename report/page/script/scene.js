// A scene is what follows from the data and a view. Each part of it is worked out again only when
// what it depends on has changed, so a zoom costs no pass over the samples.
import { choiceOf, sumByStack } from "./choice.js";
import { compareSides } from "./comparison.js";
import { Profile, STATES } from "./profile.js";
import { searchFor } from "./search.js";
import { Tree } from "./tree.js";
import { eventKeys } from "./view.js";
/** @import {Choice, Sums} from "./choice.js" */
/** @import {Sides} from "./comparison.js" */
/** @import {Data} from "./data.js" */
/** @import {Search} from "./search.js" */
/** @import {Box} from "./tree.js" */
/** @import {View} from "./view.js" */

/**
 * @typedef {object} Scene
 * @property {View} view
 * @property {number} eventIndex
 * @property {Profile} profile
 * @property {Choice} choice
 * @property {Sums} sums What the widths and the percentages are of.
 * @property {?Sides} sides In a comparison.
 * @property {Float64Array[]} stateWeights Under --wall: by state, and then by stack.
 * @property {Tree} tree
 * @property {Box} zoomed
 * @property {number} chosen A function.
 * @property {?Search} search
 * @property {boolean} hasWholeNames
 */

/**
 * The function, which repeats its last answer for the same arguments.
 * @template {unknown[]} Inputs @template Result
 * @param {(...inputs: Inputs) => Result} compute @returns {(...inputs: Inputs) => Result}
 */
export function remembering(compute) {
  /** @type {?{inputs: Inputs, result: Result}} */
  let last = null;
  return (...inputs) => {
    if (!last || last.inputs.some((input, i) => input !== inputs[i])) last = { inputs, result: compute(...inputs) };
    return last.result;
  };
}

/** @type {(profile: Profile, sums: Sums) => Float64Array[]} */
const splitByState = (profile, sums) =>
  STATES.map((_, state) => sums.weight.map((weight, stack) => (profile.state[stack] === state ? weight : 0)));

/** @type {(profile: Profile, isInverted: boolean) => Tree} */
const plantTree = (profile, isInverted) => new Tree(profile, isInverted);

/** @type {(data: Data) => (view: View) => Scene} */
export function sceneMaker(data) {
  const { page } = data,
    keys = eventKeys(page.events.map((event) => event.name));
  const open = remembering((/** @type {number} */ index) => new Profile(data, index));
  const chosenCells = remembering(choiceOf),
    summed = remembering(sumByStack),
    compared = remembering(compareSides);
  const split = remembering(splitByState),
    searched = remembering(searchFor);
  const trees = [remembering(plantTree), remembering(plantTree)];

  return (view) => {
    const eventIndex = Math.max(
      keys.includes(view.event) ? keys.indexOf(view.event) : page.events.findIndex((event) => event.is_first),
      0,
    );
    const profile = open(eventIndex),
      { comparison } = profile.event;
    const choice = chosenCells(profile, view.time, view.threads, view.hide);
    const sides = comparison ? compared(profile, comparison, view.hide) : null;
    const sums = sides ? sides[view.baseline ? "before" : "after"] : summed(profile, choice);
    const tree = trees[view.invert ? 1 : 0](profile, Boolean(view.invert));
    return {
      view,
      eventIndex,
      profile,
      choice,
      sums,
      sides,
      tree,
      stateWeights: page.is_wall ? split(profile, sums) : [],
      zoomed: tree.follow(
        view.zoom.split(".").map((key) => profile.find(key)),
        sums.weight,
      ),
      chosen: profile.find(view.fn),
      search: searched(profile, view.search, Boolean(view.regex)),
      hasWholeNames: view.names ? view.names === "whole" : page.has_whole_names,
    };
  };
}
