// The table of functions, and beside it the chosen one. A search narrows the table to its matches.
import { comparisonSheet, profileSheet } from "./columns.js";
import { element, make, refill } from "./dom.js";
import { describeFunction } from "./function_pane.js";
import { greatest, neighboursOf, outermostCalls } from "./functions.js";
import { remembering } from "./scene.js";
/** @import {Column, Sheet} from "./columns.js" */
/** @import {Profile} from "./profile.js" */
/** @import {Scene} from "./scene.js" */
/** @import {Search} from "./search.js" */
/** @import {Go} from "./view.js" */

/** At first, and again each time that the end is scrolled to. They fill over half of the screen, which the table never has.
 * @type {() => number} */
const rowsAtOnce = () => Math.ceil(Math.max(innerHeight, screen.height) / 32);

/** @type {(sheet: Sheet, sort: string) => {column: Column, isReversed: boolean}} */
function sortingOf({ columns, usual }, sort) {
  /** @type {(key: string) => Column | undefined} */
  const named = (key) => columns.find((column) => column.key === key);
  return { column: named(sort.replace(/^-/, "")) ?? named(usual) ?? columns[0], isReversed: sort.startsWith("-") };
}

/** By function; NaN for one without a row. @type {(profile: Profile, sheet: Sheet, sort: string, search: ?Search) => Float64Array} */
function rankRows(profile, sheet, sort, search) {
  const { column, isReversed } = sortingOf(sheet, sort);
  return new Float64Array(profile.functions.length).map((_, fn) =>
    sheet.has(fn) && (search ? search.functions[fn] : profile.kindOf(fn) !== "command")
      ? column.rank(fn) * (isReversed ? -1 : 1)
      : NaN,
  );
}

export class FunctionTable {
  /** @param {Scene} scene @param {Go} go */
  constructor(scene, go) {
    this.scene = scene;
    this.go = go;
    this.holder = element("functions");
    this.outermostCalls = remembering(outermostCalls);
    this.neighboursOf = remembering(neighboursOf);
    this.profileSheet = remembering(profileSheet);
    this.comparisonSheet = remembering(comparisonSheet);
    this.rankRows = remembering(rankRows);
    // These two are given all that their elements depend on.
    /** @type {(ranks: Float64Array, rows: number, hasWholeNames: boolean) => void} */
    this.makeRows = remembering((ranks, rows) => refill(this.holder, [this.tableOf(greatest(ranks, rows))]));
    /** @type {(sheet: Sheet, chosen: number, hasWholeNames: boolean) => void} */
    this.describe = remembering((sheet, chosen) =>
      refill(
        element("function"),
        describeFunction(this.scene, sheet, () => this.neighboursOf(this.scene.profile, chosen)),
      ),
    );
    this.rows = rowsAtOnce();
    /** @type {?Float64Array} */
    this.ranks = null;

    element("panes").addEventListener("click", ({ target }) => {
      const fn = target instanceof Element ? target.closest("[data-function]")?.getAttribute("data-function") : null;
      if (fn) go({ fn: this.scene.profile.keyOf(Number(fn)) });
    });
    this.holder.addEventListener("scroll", () => {
      const { scrollTop, clientHeight, scrollHeight } = this.holder;
      if (scrollTop + 2 * clientHeight < scrollHeight || this.holder.querySelectorAll("tr").length <= this.rows) return;
      this.rows += rowsAtOnce();
      this.fill();
    });
  }

  get sheet() {
    const { profile, sums, sides } = this.scene,
      runs = this.outermostCalls(profile);
    return sides ? this.comparisonSheet(profile, runs, sides) : this.profileSheet(profile, runs, sums);
  }

  /** @param {Scene} scene */
  show(scene) {
    if (scene.chosen !== this.scene.chosen) element("function").scrollTop = 0;
    this.scene = scene;
    element("panes").classList.toggle("compared", Boolean(scene.sides));
    element("panes").hidden = Boolean(scene.view.table);
    if (scene.view.table) return;
    this.fill();
    this.describe(this.sheet, scene.chosen, scene.hasWholeNames);
  }

  fill() {
    const { scene, sheet } = this,
      ranks = this.rankRows(scene.profile, sheet, scene.view.sort, scene.search);
    if (ranks !== this.ranks) {
      this.ranks = ranks;
      this.rows = rowsAtOnce();
      this.holder.scrollTop = 0;
    }
    this.makeRows(ranks, this.rows, scene.hasWholeNames);
    for (const row of this.holder.querySelectorAll("tbody tr"))
      row.setAttribute("aria-current", `${row.getAttribute("data-function") === `${scene.chosen}`}`);
  }

  /** @param {number[]} functions @returns {HTMLElement} */
  tableOf(functions) {
    const {
      scene,
      sheet: { columns },
    } = this;
    return make(
      "table",
      {},
      make("thead", {}, make("tr", {}, ...columns.map((column) => this.headOf(column)))),
      make(
        "tbody",
        {},
        ...functions.map((fn) =>
          make("tr", { "data-function": `${fn}` }, ...columns.map((column) => column.cell(fn, scene))),
        ),
      ),
    );
  }

  /** @param {Column} column @returns {HTMLElement} */
  headOf(column) {
    const sorting = sortingOf(this.sheet, this.scene.view.sort),
      isSorted = sorting.column === column;
    const button = make("button", { "data-id": column.key }, column.title);
    const direction = column.kind.includes("figure") === sorting.isReversed ? "ascending" : "descending";
    const head = make("th", { class: column.kind, "aria-sort": isSorted ? direction : "none" }, button);
    head.addEventListener("click", () =>
      this.go({ sort: isSorted && !sorting.isReversed ? `-${column.key}` : column.key }),
    );
    return head;
  }
}
