// The ledger of an event over time, from all the recorded events that it is made of.
/** @import {Stretch} from "./choice.js" */
/** @import {Interval, Loss} from "./data.js" */
/** @import {Profile} from "./profile.js" */

/**
 * @typedef {Stretch & {count: number}} Gap Samples were lost at unknown moments in it.
 *
 * @typedef {object} Ledger
 * @property {Float64Array} kept By slot, and also of what options left out of the page.
 * @property {Float64Array} filtered Spread over the time that each of their records stands for.
 * @property {Float64Array} lost Spread over their gaps, to be drawn.
 * @property {Uint8Array} blind Some may have been lost then, if only of another event.
 * @property {Uint8Array} recorded It lies in a recording, and in --time.
 * @property {Gap[]} gaps
 * @property {string[]} filters
 * @property {boolean} hasUndatedFiltered
 * @property {number} undatedLost
 * @property {number} unattributedLost Of no one event.
 */

/** @type {(profile: Profile) => Ledger} */
export function ledgerOf({ page, event, slots }) {
  /** @type {Ledger} */
  const ledger = {
    kept: new Float64Array(slots),
    filtered: new Float64Array(slots),
    lost: new Float64Array(slots),
    blind: new Uint8Array(slots),
    recorded: new Uint8Array(slots),
    gaps: [],
    hasUndatedFiltered: false,
    undatedLost: 0,
    filters: event.comparison?.filter ? [event.comparison.filter] : [],
    unattributedLost: 0,
  };
  const recordings = page.recordings ?? [];
  for (const [recording, index] of event.origins ?? []) {
    const { filter, filtered, intervals, losses, lost_undated } = recordings[recording].events[index];
    if (filter !== null && !ledger.filters.includes(filter)) ledger.filters.push(filter);
    ledger.undatedLost += lost_undated;
    ledger.hasUndatedFiltered ||= Boolean(filtered) && intervals.every((interval) => interval.filtered === null);
    addIntervals(ledger, intervals, losses, page.axis?.interval_ns ?? 0);
  }
  for (const { unattributed_intervals, lost_unattributed } of recordings) {
    ledger.unattributedLost += lost_unattributed;
    for (const { slot, blind } of unattributed_intervals) ledger.blind[slot] ||= Number(blind);
  }
  const chosen = page.axis?.chosen ?? [];
  if (chosen.length)
    ledger.recorded = ledger.recorded.map(
      (is, slot) => is & Number(chosen.some(([first, last]) => first <= slot && slot <= last)),
    );
  for (const { first, end, count } of ledger.gaps)
    for (let slot = first; slot < end; slot++) ledger.lost[slot] += count / (end - first);
  return ledger;
}

/** Of one recorded event. @type {(ledger: Ledger, intervals: Interval[], losses: Loss[], intervalNs: number) => void} */
function addIntervals(ledger, intervals, losses, intervalNs) {
  if (!intervals.length) return;
  const [first, last] = [intervals[0], intervals[intervals.length - 1]];
  /** @type {(time: number) => number} */
  const slotOf = (time) => Math.min(first.slot + Math.max(Math.floor((time - first.time) / intervalNs), 0), last.slot);
  // An interval counts the gaps that begin in it, and besides the losses of one moment.
  const inGaps = new Float64Array(ledger.kept.length);
  for (const { from, to, lost } of losses) {
    ledger.gaps.push({ first: slotOf(from), end: slotOf(to) + 1, count: lost });
    inGaps[slotOf(from)] += lost;
  }
  ledger.recorded.fill(1, first.slot, last.slot + 1);
  for (const { slot, samples, filtered, lost, blind } of intervals) {
    ledger.kept[slot] += samples ?? 0;
    ledger.filtered[slot] += filtered ?? 0;
    ledger.blind[slot] ||= Number(blind);
    if (lost && lost > inGaps[slot]) ledger.gaps.push({ first: slot, end: slot + 1, count: lost - inGaps[slot] });
  }
}

/** The most that can have been lost in a stretch, and whether that is exact.
 * @type {(ledger: Ledger, stretch: Stretch) => {count: number, isExact: boolean}} */
export function lostIn({ gaps }, { first, end }) {
  const met = gaps.filter((gap) => gap.first < end && first < gap.end);
  return {
    count: met.reduce((sum, gap) => sum + gap.count, 0),
    isExact: met.every((gap) => first <= gap.first && gap.end <= end),
  };
}

/** @type {(bySlot: Float64Array | Uint8Array, stretch: Stretch) => number} */
export function sumIn(bySlot, { first, end }) {
  let sum = 0;
  for (let slot = first; slot < end; slot++) sum += bySlot[slot];
  return sum;
}
