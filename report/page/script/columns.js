// The columns of the table of functions, and cells that other tables have too.
import { changeText } from "./comparison.js";
import { make } from "./dom.js";
import { percent, unitOf, weightText } from "./format.js";
import { sumByFunction } from "./functions.js";
/** @import {Sums} from "./choice.js" */
/** @import {Sides} from "./comparison.js" */
/** @import {Profile} from "./profile.js" */
/** @import {Scene} from "./scene.js" */

/**
 * @typedef {object} Column
 * @property {string} key In the view.
 * @property {string} title
 * @property {string} kind Its classes. Without "figure", it is sorted from A to Z.
 * @property {(fn: number) => number} rank The greatest comes first.
 * @property {(fn: number, scene: Scene) => HTMLElement} cell
 *
 * @typedef {{columns: Column[], usual: string, has: (fn: number) => boolean, summary: (fn: number) => string}} Sheet
 */

/** With a bar behind it. @type {(part: number, whole: number) => HTMLElement} */
export const shareCell = (part, whole) =>
  make("td", { class: "figure share", style: `--share: ${whole ? (100 * part) / whole : 0}%` }, percent(part, whole));

/** Its button is how keys reach the row. @type {(fn: number, scene: Scene, list: string) => HTMLElement} */
export const nameCell = (fn, { profile, hasWholeNames }, list) =>
  make(
    "td",
    { title: profile.nameOf(fn, true) },
    make(
      "button",
      { class: "name", "data-id": `${list} ${fn}` },
      profile.nameOf(fn, hasWholeNames),
      profile.isInlined(fn) ? make("span", { class: "quiet" }, " (inlined)") : "",
    ),
  );

/** @type {(key: string, title: string, weights: Float64Array, whole: number) => Column} */
const shareColumn = (key, title, weights, whole) => ({
  key,
  title,
  kind: "figure",
  rank: (fn) => weights[fn],
  cell: (fn) => shareCell(weights[fn], whole),
});

const UNIT_TITLES = { time: "Time", events: "Events", samples: "Samples" };

/** @type {(key: string, title: string, kind: string, rank: (fn: number) => number, text: (fn: number) => string) => Column} */
const textColumn = (key, title, kind, rank, text) => ({
  key,
  title,
  kind,
  rank,
  cell: (fn) => make("td", { class: kind }, text(fn)),
});

/** `need` is the class that says when the binary gives way. @type {(profile: Profile, need: string) => Column[]} */
function nameColumns(profile, need) {
  /** @type {?Map<string, number>} */
  let places = null;
  /** @type {(fn: number) => number} */
  const rankOfBinary = (fn) => {
    places ??= new Map(
      [...new Set(profile.functions.map((_, each) => profile.binaryOf(each)))]
        .sort()
        .map((name, place) => [name, place]),
    );
    return -(places.get(profile.binaryOf(fn)) ?? 0);
  };
  // Functions are numbered in the order of their names.
  return [
    { key: "name", title: "Function", kind: "", rank: (fn) => -fn, cell: (fn, scene) => nameCell(fn, scene, "all") },
    textColumn("binary", "Binary", `binary quiet ${need}`, rankOfBinary, (fn) => profile.binaryOf(fn)),
  ];
}

/** `runs` are the profile's outermost calls. @type {(profile: Profile, runs: Int32Array, sums: Sums) => Sheet} */
export function profileSheet(profile, runs, sums) {
  const { self, total } = sumByFunction(profile, runs, sums.weight),
    whole = sums.totalWeight;
  /** @type {(key: string, weights: Float64Array) => Column} */
  const amountColumn = (key, weights) =>
    textColumn(
      key,
      UNIT_TITLES[unitOf(profile)],
      "figure quiet optional",
      (fn) => weights[fn],
      (fn) => weightText(profile, weights[fn]),
    );
  /** Weights are whole numbers, so the total only settles ties. @type {(fn: number) => number} */
  const bySelf = (fn) => self[fn] + total[fn] / (whole + 1);
  return {
    columns: [
      { ...shareColumn("self", "Self", self, whole), rank: bySelf },
      amountColumn("self-amount", self),
      shareColumn("total", "Total", total, whole),
      amountColumn("total-amount", total),
      ...nameColumns(profile, "optional"),
    ],
    usual: "self",
    has: (fn) => total[fn] > 0,
    summary: (fn) => `${percent(total[fn], whole)} total · ${percent(self[fn], whole)} self`,
  };
}

/** `perfsift diff` has the figures of self time. @type {(profile: Profile, runs: Int32Array, sides: Sides) => Sheet} */
export function comparisonSheet(profile, runs, sides) {
  const [before, after] = [sides.before, sides.after].map((sums) => sumByFunction(profile, runs, sums.weight));
  const [wholeBefore, wholeAfter] = [sides.before.totalWeight, sides.after.totalWeight];
  /** @type {(figure: "self" | "total", fn: number) => number} */
  const delta = (figure, fn) => after[figure][fn] / (wholeAfter || 1) - before[figure][fn] / (wholeBefore || 1);
  /** @type {(fn: number) => boolean} */
  const isSignificant = (fn) => Boolean(profile.changes[fn]?.[3]);
  /** @type {(fn: number) => string} */
  const tintOf = (fn) => (!isSignificant(fn) ? "quiet" : (profile.changes[fn]?.[0] ?? Infinity) > 1 ? "more" : "less");
  /** @type {(figure: "self" | "total", fn: number) => string} */
  const shares = (figure, fn) =>
    `${percent(before[figure][fn], wholeBefore)} → ${percent(after[figure][fn], wholeAfter)}`;
  /** Of the mean recordings. @type {(fn: number) => number[]} */
  const times = (fn) => [before.self[fn] / sides.comparison.before.runs, after.self[fn] / sides.comparison.after.runs];
  return {
    columns: [
      textColumn(
        "self",
        "Self",
        "figure pair",
        (fn) => Math.abs(delta("self", fn)),
        (fn) => shares("self", fn),
      ),
      textColumn(
        "self-amount",
        UNIT_TITLES[unitOf(profile)],
        "figure pair quiet optional",
        (fn) => Math.abs(times(fn)[1] - times(fn)[0]),
        (fn) =>
          times(fn)
            .map((time) => weightText(profile, time))
            .join(" → "),
      ),
      {
        key: "change",
        title: "Own change",
        kind: "figure interval",
        rank: (fn) => Math.abs(delta("self", fn)) + Number(isSignificant(fn)),
        cell: (fn) => make("td", { class: `figure ${tintOf(fn)}` }, changeText(profile.changes[fn])),
      },
      textColumn(
        "total",
        "Total",
        "figure pair optional",
        (fn) => Math.abs(delta("total", fn)),
        (fn) => shares("total", fn),
      ),
      ...nameColumns(profile, "spare"),
    ],
    usual: "change",
    has: (fn) => before.total[fn] + after.total[fn] > 0,
    summary: (fn) => `${shares("total", fn)} total · ${shares("self", fn)} self`,
  };
}
