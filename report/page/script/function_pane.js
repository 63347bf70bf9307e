// The chosen function: its whole name, its hot source lines, its callers and its callees.
import { whereabouts } from "./boxes.js";
import { sumByColumn } from "./choice.js";
import { nameCell, shareCell } from "./columns.js";
import { make } from "./dom.js";
import { grouped, percent } from "./format.js";
import { greatest, sumNeighbours } from "./functions.js";
import { NO_FUNCTION } from "./profile.js";
/** @import {Sheet} from "./columns.js" */
/** @import {Scene} from "./scene.js" */

/** Of each list: at first, and when all are asked for. */
const FIRST_IN_PANE = 5,
  MOST_IN_PANE = 200;

/**
 * The heaviest, and a line for the rest. Each list of weights is a column, and the totals are theirs.
 * @type {(id: string, titles: string[], columns: Float64Array[], totals: number[],
 *         rowOf: (index: number, figures: HTMLElement[]) => HTMLElement) => HTMLElement[]}
 */
function heaviest(id, titles, columns, totals, rowOf) {
  const shares = new Float64Array(columns[0].length),
    body = make("tbody", {});
  let count = 0;
  for (let index = 0; index < shares.length; index++) {
    for (let i = 0; i < columns.length; i++) shares[index] += columns[i][index] / (totals[i] || 1);
    count += Number(shares[index] > 0);
  }
  /** @type {(most: number) => void} */
  const fill = (most) => {
    const rows = greatest(shares, Math.min(most, count)).map((index) =>
      rowOf(
        index,
        columns.map((weights, i) => shareCell(weights[index], totals[i])),
      ),
    );
    const more = make(most < MOST_IN_PANE ? "button" : "span", { class: "quiet" }, `and ${grouped(count - most)} more`);
    more.addEventListener("click", () => fill(MOST_IN_PANE));
    body.replaceChildren(
      ...rows,
      ...(count > most ? [make("tr", {}, make("td", { colspan: `${columns.length}` }), make("td", {}, more))] : []),
    );
  };
  if (!count) return [];
  fill(count > FIRST_IN_PANE + 1 ? FIRST_IN_PANE : count);
  const heads = titles.map((title, i) => make("th", { class: i < columns.length ? "figure" : "" }, title));
  return [make("table", { id }, make("thead", {}, make("tr", {}, ...heads)), body)];
}

/** Those where it was the one running, and for an inlined one, the innermost. @type {(scene: Scene) => HTMLElement[]} */
function hotLines({ profile, choice, sums, chosen }) {
  const { own, frames, firstFrame, lines } = profile;
  const weights = sumByColumn(
    profile,
    choice,
    profile.weight,
    profile.line,
    lines.length + 1,
    (stack) => (profile.isInlined(chosen) ? frames[firstFrame[stack + 1] - 1] : own[stack]) === chosen,
  );
  const tables = heaviest(
    "lines",
    [profile.isInlined(chosen) ? "Share" : "Self", "Hot source lines"],
    [weights.subarray(1)],
    [sums.totalWeight],
    (line, figures) => {
      const [file, number, text] = lines[line];
      return make(
        "tr",
        {},
        ...figures,
        make(
          "td",
          { class: "name", title: text ?? "" },
          make("span", { class: "quiet" }, `${file}:${number}`),
          ` ${text?.trim() ?? ""}`,
        ),
      );
    },
  );
  if (weights[0])
    tables.push(
      make(
        "p",
        { class: "quiet" },
        `${percent(weights[0], sums.totalWeight)} has no source line, for want of debug info.`,
      ),
    );
  return tables;
}

/** @type {(scene: Scene, sheet: Sheet, neighbours: () => {callers: number[], callees: number[]}) => HTMLElement[]} */
export function describeFunction(scene, sheet, neighbours) {
  const { profile, chosen, sides } = scene;
  if (chosen === NO_FUNCTION)
    return [
      make(
        "p",
        { class: "quiet" },
        `Click a row or a box for that function's ${sides ? "" : "hot lines, "}callers and callees.`,
      ),
    ];
  const all = sides ? [sides.before, sides.after] : [scene.sums];
  const calls = /** @type {const} */ ([
    ["callers", "Callers"],
    ["callees", "Callees"],
  ]).flatMap(([way, title]) =>
    heaviest(
      way,
      [...(sides ? ["Before", "After"] : ["Total"]), title],
      all.map((sums) => sumNeighbours(profile, neighbours()[way], sums.weight)),
      all.map((sums) => sums.totalWeight),
      (fn, figures) => make("tr", { "data-function": `${fn}` }, ...figures, nameCell(fn, scene, way)),
    ),
  );
  return [
    make("p", {}, `${sheet.summary(chosen)} `, make("span", { class: "quiet" }, whereabouts(profile, chosen))),
    make("h2", { class: "name" }, profile.nameOf(chosen, true)),
    make("div", { id: "calls" }, ...calls),
    ...(sides ? [] : hotLines(scene)),
  ];
}
