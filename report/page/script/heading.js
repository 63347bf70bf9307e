// What the page says before any picture: what it is of, what was left out, and whether to trust it.
import { paintOf } from "./boxes.js";
import { element, make, refill, swatch, themed } from "./dom.js";
import { duration, grouped, percent } from "./format.js";
import { STATES } from "./profile.js";
import { withItem } from "./view.js";
/** @import {Page} from "./data.js" */
/** @import {Ledger} from "./ledger.js" */
/** @import {Profile} from "./profile.js" */
/** @import {Scene} from "./scene.js" */
/** @import {Go} from "./view.js" */

/** The verdict is in the words of the commands. Of the notes, those on names and stacks come first.
 * @type {(page: Page) => void} */
export function showVerdict(page) {
  const isOfSeveral = page.reasons.some((reason) => reason.input !== page.title);
  const lesser = page.reasons
    .filter((reason) => reason.level !== "warning")
    .map(({ input, event, finding }) =>
      [...(isOfSeveral ? [input] : []), ...(event ? [event] : []), finding].join(": "),
    );
  const [first, ...rest] = [...page.notes, ...lesser];
  element("title").textContent = page.title;
  element("verdict").replaceChildren(
    ...page.verdict_text
      .trimEnd()
      .split("\n")
      .map((line) => make("div", { class: line.includes("Warning: ") ? "warning" : "" }, line)),
  );
  element("notes").hidden = !first;
  element("notes").replaceChildren(
    make("summary", {}, `${rest.length ? `${rest.length + 1} notes` : "Note"}: ${first}`),
    ...rest.map((note) => make("div", {}, note)),
  );
}

/** @type {(profile: Profile) => void} */
function showNarrowing({ page, event, totalWeight }) {
  const whole = event.unnarrowed_weight ?? 0;
  const when = page.narrowing.includes("--time") ? " in that time" : "";
  const refiltered = page.narrowing.includes("--filter") ? ", and count what --filter dropped" : "";
  element("narrowing").hidden = !page.narrowing;
  element("narrowing").replaceChildren(
    "This page is a part, made with ",
    make("code", {}, page.narrowing),
    ". ",
    totalWeight < whole ? `Its 100% is ${percent(totalWeight, whole)} of the event${when}. ` : "",
    `The ledger and the verdict are of the whole recording${refiltered}.`,
  );
}

/** @type {(profile: Profile, ledger: Ledger) => void} */
export function showLedger(profile, ledger) {
  const { samples, filtered, lost, expired, comparison, filtered_wait_ns: waitNs } = profile.event;
  const all = samples + (filtered ?? 0) + (lost ?? 0);
  for (const [fate, count] of Object.entries({ kept: samples, filtered, lost })) {
    // Under --wall, a share of the samples is no share of the time.
    const share = profile.page.is_wall ? "" : ` (${percent(count ?? 0, all)})`;
    element(fate).textContent = count === null ? `${fate}: unknown` : `${grouped(count)} ${fate}${share}`;
  }
  /** @type {[unknown, string, ...(Node | string)[]][]} */
  const notes = [
    [comparison, "", "in all the recordings"],
    [waitNs, "", make("b", {}, `${duration(waitNs ?? 0)} of waiting`), " were filtered, and are in no box and no bar"],
    [expired, "", `${grouped(expired)} more had expired`],
    [ledger.undatedLost, "warning", `${grouped(ledger.undatedLost)} lost at an unknown time`],
    [ledger.unattributedLost, "warning", `${grouped(ledger.unattributedLost)} lost of no one event`],
    [ledger.hasUndatedFiltered, "", "filtered at unknown times"],
    [ledger.filters.length, "", "Filter: ", make("code", {}, ledger.filters.join("; "))],
  ];
  element("ledger-notes").replaceChildren(
    ...notes.filter(([applies]) => applies).map(([, kind, ...parts]) => make("span", { class: kind }, ...parts)),
  );
  Object.assign(element("summary"), { hidden: !comparison, textContent: comparison?.summary });
  showNarrowing(profile);
}

/** The paints that the profile's boxes can have. @type {(profile: Profile) => string[]} */
export function paintsInUse({ page, event, functions, state }) {
  if (event.comparison) return ["muchMore", "more", "noise", "less", "muchLess"];
  if (page.is_wall) return [];
  const used = new Set(state.length ? functions.map(([, , , paint]) => paint) : []);
  return page.paints.filter((_, paint) => used.has(paint)).map((paint) => paint.key);
}

/** Under --wall, each state is a switch too. @type {(scene: Scene, paints: string[], go: Go) => void} */
export function showLegend({ profile, view, choice, search, tree, stateWeights, sides }, paints, go) {
  const { page } = profile;
  const switches = stateWeights.flatMap((weights, state) => {
    const key = STATES[state],
      isOn = choice.states[state] === 1;
    const box = make("input", { type: "checkbox", "data-id": key, ...(isOn ? { checked: "" } : {}) });
    const text = isOn ? `${key} ${duration(tree.sum(weights, tree.root))}` : key;
    box.addEventListener("change", () => go({ hide: withItem(view.hide, key, isOn) }));
    return profile.state.includes(state)
      ? [make("label", {}, box, " ", sides ? key : swatch(paintOf(page, key).colour, text))]
      : [];
  });
  refill(element("legend"), [
    ...paints.map((key) =>
      swatch(paintOf(page, key).colour, key === "noise" && view.noise ? "no change" : paintOf(page, key).legend),
    ),
    ...switches,
    ...(profile.hasInlined ? [make("i", {}, "inlined")] : []),
    ...(search ? [swatch(themed("match"), "match")] : []),
  ]);
}
