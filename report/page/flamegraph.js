// @ts-check
// Draws the flame graph on a canvas. Only what is wide enough to see, and scrolled into view, is
// visited, so the cost of a frame doesn't depend on the number of stacks. Names are only ever text.
"use strict";

/**
 * @typedef {{slot: number, samples: ?number, filtered: ?number, lost: ?number, blind: boolean}} Interval
 * @typedef {{name: string, filter: ?string, coverage: ?number, intervals: Interval[]}} RecordedEvent
 * @typedef {{event: ?string, level: string, finding: string, advice: string}} Reason
 * @typedef {{input: string, interval_ns: number, origin_wall_ns: ?number, reasons: Reason[], events: RecordedEvent[]}} Recording
 * @typedef {{name: string, samples: number, filtered: ?number, lost: ?number, names: string[], stacks: number[],
 *            periods: number[]}} Profile
 * @typedef {{stack: number[], samples: number, weight: number}} Stack
 * @typedef {{label: number, depth: number, start: number, total: number, parent: ?Frame,
 *            stacks: Stack[], children: ?Frame[]}} Frame
 */

const ROW_PIXELS = 18;
const MOST_IN_TITLE = 4;

/** @type {(id: string) => any} */
const element = (id) => document.getElementById(id);
/** @type {{recordings: Recording[], events: Profile[], kernel: string[]}} */
const data = JSON.parse(element("data").textContent);
const kernelNames = new Set(data.kernel);
/** @type {HTMLCanvasElement} */
const canvas = element("graph");
/** @type {HTMLElement} */
const scroller = element("scroller");

/** @type {Profile} */
let profile = data.events[0] ?? { name: "", samples: 0, filtered: 0, lost: 0, names: [], stacks: [], periods: [] };
/** @type {Frame} */
let root, /** @type {Frame} */ zoomed, /** @type {Frame} */ focused;
/** @type {Frame[]} */
let drawn = [];
/** @type {boolean[]} */
let matches = [];

/** Stacks weigh their periods, as in the table, if the file has any. @type {(inverted: boolean) => Stack[]} */
function decodeStacks(inverted) {
  const hasPeriods = profile.periods.some((period) => period > 0);
  /** @type {Stack[]} */
  const stacks = [];
  /** @type {number[]} */
  let stack = [];
  for (let at = 0; at < profile.stacks.length; ) {
    const shared = profile.stacks[at++], added = profile.stacks[at++];
    stack = stack.slice(0, shared).concat(profile.stacks.slice(at, (at += added)));
    const samples = profile.stacks[at++], weight = hasPeriods ? profile.periods[stacks.length] : samples;
    stacks.push({ stack: inverted ? stack.slice().reverse() : stack, samples, weight });
  }
  return stacks;
}

/** @type {(frame: Frame) => string} */
const nameOf = (frame) => (frame.parent ? profile.names[frame.label] : "all");

/** A frame's children are worked out when it is first drawn. @type {(frame: Frame) => Frame[]} */
function childrenOf(frame) {
  if (frame.children) return frame.children;
  /** @type {Map<number, Frame>} */
  const byLabel = new Map();
  for (const entry of frame.stacks) {
    const label = entry.stack[frame.depth];
    if (label === undefined) continue;
    let child = byLabel.get(label);
    if (!child) {
      child = { label, depth: frame.depth + 1, start: 0, total: 0, parent: frame, stacks: [], children: null };
      byLabel.set(label, child);
    }
    child.total += entry.weight;
    child.stacks.push(entry);
  }
  frame.children = [...byLabel.values()];
  if (element("invert").checked) frame.children.sort((a, b) => b.total - a.total);
  let start = frame.start;
  for (const child of frame.children) [child.start, start] = [start, start + child.total];
  return frame.children;
}

/** @type {(frame: Frame) => string} */
function colourOf(frame) {
  const name = nameOf(frame);
  let hash = 0;
  for (let i = 0; i < Math.min(name.length, 24); i++) hash = (hash * 31 + name.charCodeAt(i)) >>> 0;
  if (frame.parent && matches[frame.label]) return "#e879f9";
  if (!frame.parent || name.startsWith("[")) return "#c9ced6";
  return kernelNames.has(name) ? `hsl(${195 + (hash % 25)} 65% 74%)` : `hsl(${12 + (hash % 38)} 88% 69%)`;
}

/** @type {(target: HTMLCanvasElement, height: number) => CanvasRenderingContext2D} */
function prepare(target, height) {
  const context = /** @type {CanvasRenderingContext2D} */ (target.getContext("2d"));
  target.style.height = `${height}px`;
  target.width = target.clientWidth * devicePixelRatio;
  target.height = height * devicePixelRatio;
  context.scale(devicePixelRatio, devicePixelRatio);
  return context;
}

/** @type {(frame: Frame) => {x: number, y: number, width: number}} */
function boxOf(frame) {
  const scale = canvas.clientWidth / Math.max(zoomed.total, 1);
  const x = Math.max((frame.start - zoomed.start) * scale, 0);
  const width = Math.min(frame.total * scale, canvas.clientWidth);
  return { x, y: frame.depth * ROW_PIXELS - scroller.scrollTop, width };
}

/** @type {(context: CanvasRenderingContext2D, frame: Frame) => void} */
function drawFrame(context, frame) {
  const { x, y, width } = boxOf(frame);
  if (y < -ROW_PIXELS) return;
  drawn.push(frame);
  context.globalAlpha = frame.depth < zoomed.depth ? 0.55 : 1;
  context.fillStyle = colourOf(frame);
  context.fillRect(x, y, Math.max(width - 1, 0.5), ROW_PIXELS - 1);
  if (width < 28) return;
  const name = nameOf(frame), room = Math.floor((width - 6) / 7.3);
  context.fillStyle = "#111";
  context.fillText(name.length > room ? `${name.slice(0, room - 1)}…` : name, x + 3, y + 13);
}

/** @type {() => void} */
function draw() {
  const context = prepare(canvas, scroller.clientHeight);
  const narrowest = zoomed.total / canvas.clientWidth / 2;
  const deepest = (scroller.scrollTop + scroller.clientHeight) / ROW_PIXELS;
  context.font = "12px monospace";
  drawn = [];
  for (let above = zoomed.parent; above; above = above.parent) drawFrame(context, above);
  for (let pending = [zoomed], frame; (frame = pending.pop()); ) {
    drawFrame(context, frame);
    if (frame.depth >= deepest) continue;
    for (const child of childrenOf(frame)) if (child.total >= narrowest) pending.push(child);
  }
  const { x, y, width } = boxOf(focused);
  context.globalAlpha = 1;
  context.strokeStyle = "#111";
  context.strokeRect(x + 0.5, y + 0.5, Math.max(width - 2, 1), ROW_PIXELS - 2);
}

/** @type {(part: number, whole: number) => string} */
const percent = (part, whole) =>
  part > 0 && part < whole / 10000 ? "<0.01%" : `${whole ? ((100 * part) / whole).toFixed(2) : "0.00"}%`;

/** @type {(frame: Frame) => void} */
function describe(frame) {
  const samples = frame.stacks.reduce((sum, entry) => sum + entry.samples, 0);
  element("details").textContent =
    `${nameOf(frame)}: ${samples.toLocaleString("en")} samples, ${percent(frame.total, root.total)}`;
}

/** @type {(frame: Frame | null | undefined, zoom: boolean) => void} */
function select(frame, zoom) {
  if (!frame) return;
  focused = frame;
  if (zoom || frame.start < zoomed.start || frame.start >= zoomed.start + zoomed.total) zoomed = frame;
  const top = frame.depth * ROW_PIXELS;
  scroller.scrollTop = Math.min(Math.max(scroller.scrollTop, top + ROW_PIXELS - scroller.clientHeight), top);
  describe(frame);
  draw();
}

/** @type {() => void} */
function search() {
  const text = element("search").value;
  /** @type {(name: string) => boolean} */
  let test = (name) => name.includes(text);
  try {
    const pattern = new RegExp(text);
    test = (name) => name.includes(text) || pattern.test(name);
  } catch {
    // Half a regular expression is still text to look for.
  }
  matches = text ? profile.names.map(test) : [];
  let weight = 0;
  for (const entry of text ? root.stacks : []) if (entry.stack.some((label) => matches[label])) weight += entry.weight;
  element("matched").textContent = text ? `${percent(weight, root.total)} match` : "";
  draw();
}

/** Is it the profile's event? That may merge kinds of core: cycles:u has cpu_atom/cycles/u. @type {(event: RecordedEvent) => boolean} */
const isShown = (event) =>
  event.name === profile.name || event.name.replace(/^[^/]+\/(.*)\/:?([^/]*)$/, "$1:$2").replace(/:$/, "") === profile.name;

/** @type {(a: Interval, b: Interval) => Interval} */
const addIntervals = (a, b) => ({
  slot: a.slot, samples: (a.samples ?? 0) + (b.samples ?? 0), filtered: (a.filtered ?? 0) + (b.filtered ?? 0),
  lost: (a.lost ?? 0) + (b.lost ?? 0), blind: a.blind || b.blind,
});

/** A recording may have one name twice, and then the first is drawn. @type {(recording: Recording) => Interval[]} */
const intervalsOf = (recording) => recording.events
  .filter((event, index, all) => isShown(event) && all.findIndex((other) => other.name === event.name) === index)
  .reduce((sum, event) => event.intervals.map((interval, i) => (sum[i] ? addIntervals(sum[i], interval) : interval)),
    /** @type {Interval[]} */ ([]));

/** All the recordings lie on one timeline, which has holes where none of them has anything. @type {() => Interval[]} */
function mergeIntervals() {
  /** @type {Interval[]} */
  const bySlot = [];
  for (const interval of data.recordings.flatMap(intervalsOf))
    bySlot[interval.slot] = bySlot[interval.slot] ? addIntervals(bySlot[interval.slot], interval) : interval;
  return bySlot;
}

/** @type {(slots: number) => string} */
function describeTimeline(slots) {
  const dated = data.recordings.find((recording) => recording.origin_wall_ns !== null);
  /** @type {(slot: number) => string} */
  const timeOf = (slot) => new Date(((dated?.origin_wall_ns ?? 0) + slot * (dated?.interval_ns ?? 0)) / 1e6).toLocaleString();
  return dated ? `${timeOf(0)} to ${timeOf(slots)}` : "";
}

/** @type {() => void} */
function drawTimeline() {
  const target = element("timeline"), height = 44, context = prepare(target, height);
  const intervals = mergeIntervals();
  const most = intervals.reduce((max, i) => Math.max(max, (i.samples ?? 0) + (i.filtered ?? 0) + (i.lost ?? 0)), 1);
  const width = target.clientWidth / intervals.length, style = getComputedStyle(target);
  target.title = describeTimeline(intervals.length);
  intervals.forEach((interval, index) => {
    let top = height;
    // The tint tells an idle stretch from a gap between recordings.
    context.fillStyle = interval.blind ? "#d93a3a26" : "#8881";
    if (interval.blind || data.recordings.length > 1) context.fillRect(index * width, 0, width, height);
    [interval.samples, interval.filtered, interval.lost].forEach((count, fate) => {
      const size = count ? Math.max((count / most) * height, 1) : 0;
      context.fillStyle = style.getPropertyValue(["--kept", "--filtered", "--lost"][fate]);
      context.fillRect(index * width, (top -= size), Math.max(width - 1, 0.5), size);
    });
  });
}

/** @type {() => void} */
function showLedger() {
  const all = profile.samples + (profile.filtered ?? 0) + (profile.lost ?? 0);
  const warnings = data.recordings.flatMap((recording) => recording.reasons
    .filter((reason) => reason.level === "warning")
    .map((reason) => [data.recordings.length > 1 ? recording.input : null, reason.event, `${reason.finding} ${reason.advice}`]
      .filter((part) => part !== null).join(": ")));
  for (const [fate, count] of Object.entries({ kept: profile.samples, filtered: profile.filtered, lost: profile.lost }))
    element(fate).textContent =
      count === null ? `${fate}: unknown` : `${count.toLocaleString("en")} ${fate} (${percent(count, all)})`;
  const isKnown = data.recordings.every((recording) => recording.events.every((event) => event.coverage !== null));
  element("verdict").textContent = warnings.map((warning) => `Warning: ${warning}`).join("\n") ||
    (isKnown ? "OK" : "OK, as far as the file tells. It doesn't hold the coverage.");
  element("verdict").className = warnings.length ? "warning" : "";
  drawTimeline();
}

/** @type {() => void} */
function load() {
  profile = data.events[element("event").selectedIndex] ?? profile;
  const stacks = decodeStacks(element("invert").checked);
  const total = stacks.reduce((sum, entry) => sum + entry.weight, 0);
  const depth = stacks.reduce((max, entry) => Math.max(max, entry.stack.length), 0);
  root = zoomed = focused = { label: -1, depth: 0, start: 0, total, parent: null, stacks, children: null };
  element("extent").style.height = `${(depth + 1) * ROW_PIXELS}px`;
  showLedger();
  describe(root);
  search();
}

/** @type {(event: MouseEvent) => Frame | undefined} */
const frameAt = (event) =>
  drawn.find((frame) => {
    const { x, y, width } = boxOf(frame);
    return event.offsetX >= x && event.offsetX < x + width && event.offsetY >= y && event.offsetY < y + ROW_PIXELS;
  });

/** @type {(step: number) => Frame | undefined} */
function sibling(step) {
  const all = focused.parent ? childrenOf(focused.parent) : [];
  return all[all.indexOf(focused) + step];
}

/** @type {Record<string, () => void>} */
const keys = {
  ArrowUp: () => select(focused.parent, focused === zoomed),
  ArrowDown: () => select(childrenOf(focused).reduce((a, b) => (b.total > a.total ? b : a), childrenOf(focused)[0]), false),
  ArrowLeft: () => select(sibling(-1), false),
  ArrowRight: () => select(sibling(1), false),
  Enter: () => select(focused, true),
  Escape: () => select(root, true),
  "/": () => element("search").focus(),
  i: () => element("invert").click(),
  e: () => {
    element("event").selectedIndex = (element("event").selectedIndex + 1) % data.events.length;
    load();
  },
};

document.addEventListener("keydown", (event) => {
  const onGraph = event.target === canvas || event.target === document.body;
  if (event.target === element("search") && (event.key === "Escape" || event.key === "Enter")) canvas.focus();
  if (!onGraph || !Object.hasOwn(keys, event.key) || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  keys[event.key]();
});
canvas.addEventListener("click", (event) => select(frameAt(event), true));
canvas.addEventListener("mousemove", (event) => describe(frameAt(event) ?? focused));
scroller.addEventListener("scroll", draw);
window.addEventListener("resize", () => (drawTimeline(), draw()));
element("search").addEventListener("input", search);
element("event").addEventListener("change", load);
element("invert").addEventListener("change", load);
element("reset").addEventListener("click", keys.Escape);

for (const event of data.events) element("event").add(new Option(event.name));
element("event").selectedIndex = Math.max(data.events.findIndex((event) => event.samples > 0), 0);
element("title").textContent = data.recordings.length > MOST_IN_TITLE
  ? `${data.recordings[0].input} and ${data.recordings.length - 1} more`
  : data.recordings.map((recording) => recording.input).join(", ");
load();
