// The view is everything that a reader can change. It lives in the URL and nowhere else: a control
// changes the URL, and the page is drawn from that. So reload, Back and a link all keep it.

/**
 * Each is as the URL has it, and empty for the default.
 * @typedef {object} View
 * @property {string} event Its name, and for a namesake "~2".
 * @property {string} time "FROM-TO", in milliseconds along the timeline.
 * @property {string} threads Each is "PID" or "PID.TID", with commas between.
 * @property {string} hide States, under --wall.
 * @property {string} zoom The keys of the functions down to the zoomed box, with dots between.
 * @property {string} fn The key of the chosen function.
 * @property {string} search
 * @property {string} regex
 * @property {string} invert
 * @property {string} names "whole" or "short".
 * @property {string} sort A column's key; after a minus, in reverse.
 * @property {string} table "hidden".
 * @property {string} baseline In a comparison, the widths are the baseline's,
 * @property {string} noise and noise is coloured too.
 *
 * @typedef {(change: Partial<View>, replaces?: boolean) => void} Go
 * With `replaces`, Back skips the view that is left.
 */

/** @type {Readonly<View>} */
const DEFAULT_VIEW = {
  event: "",
  time: "",
  threads: "",
  hide: "",
  zoom: "",
  fn: "",
  search: "",
  regex: "",
  invert: "",
  names: "",
  sort: "",
  table: "",
  baseline: "",
  noise: "",
};

/** @type {() => View} */
export function readView() {
  return { ...DEFAULT_VIEW, ...Object.fromEntries(new URLSearchParams(location.hash.slice(1))) };
}

/** @type {(view: View, replaces: boolean) => void} */
export function writeView(view, replaces) {
  /** @type {(of: View) => string} */
  const hashOf = (of) => `#${new URLSearchParams(Object.entries(of).filter(([, value]) => value))}`;
  if (hashOf(view) !== hashOf(readView()))
    history[replaces ? "replaceState" : "pushState"](null, "", location.href.split("#")[0] + hashOf(view));
}

/** @type {(list: string) => string[]} */
export const itemsOf = (list) => (list ? list.split(",") : []);

/** The list with the item, or without. @type {(list: string, item: string, has: boolean) => string} */
export const withItem = (list, item, has) =>
  [...itemsOf(list).filter((each) => each !== item), ...(has ? [item] : [])].join();

/** @type {(names: string[]) => string[]} */
export function eventKeys(names) {
  /** @type {Map<string, number>} */
  const uses = new Map();
  return names.map((name) => {
    const count = (uses.get(name) ?? 0) + 1;
    uses.set(name, count);
    return count > 1 ? `${name}~${count}` : name;
  });
}
