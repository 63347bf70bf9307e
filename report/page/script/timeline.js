// The timeline: when the samples were taken, filtered and lost. A stretch is chosen by dragging.
import { TimeAxis } from "./axis.js";
import { barsOf, figuresIn, missingIn } from "./bars.js";
import { timeOf } from "./choice.js";
import { blank, element, hideTip, make, showTip, swatch, themed, typedElement } from "./dom.js";
import { amount, percent } from "./format.js";
import { ledgerOf } from "./ledger.js";
import { remembering } from "./scene.js";
/** @import {Bars} from "./bars.js" */
/** @import {Stretch} from "./choice.js" */
/** @import {Profile} from "./profile.js" */
/** @import {Scene} from "./scene.js" */
/** @import {Go} from "./view.js" */

// All in pixels.
const AXIS_HEIGHT = 16,
  CUT_MARK = 5,
  TICK_SPACING = 90,
  LEAST_DRAG = 3,
  BLIND_STRIP = 3;

/** @type {(colour: string) => string} */
const cssColour = (colour) => (colour.startsWith("#") ? colour : themed(colour));

/** Such as that of perf's waits, which are totals. @type {(profile: Profile) => number} */
function undatedWeight({ slot, weight }) {
  let sum = 0;
  for (let cell = slot.indexOf(0); cell >= 0; cell = slot.indexOf(0, cell + 1)) sum += weight[cell];
  return sum;
}

export class Timeline {
  /** @param {Scene} scene @param {Go} go */
  constructor(scene, go) {
    this.scene = scene;
    this.go = go;
    this.canvas = typedElement("timeline", HTMLCanvasElement);
    this.axis = new TimeAxis(scene.profile.page);
    this.ledgerOf = remembering(ledgerOf);
    this.undatedWeight = remembering(undatedWeight);
    this.barsOf = remembering(barsOf);
    /** @type {(bars: Bars, time: string, theme: string) => void} */
    this.drawChanged = remembering(() => this.draw());
    /** @type {?{x: number, stretch: ?Stretch}} */
    this.drag = null;

    this.canvas.addEventListener("pointerdown", (event) => {
      if (event.button) return;
      this.canvas.setPointerCapture(event.pointerId);
      this.drag = { x: event.offsetX, stretch: null };
    });
    this.canvas.addEventListener("pointermove", (event) => this.follow(event));
    this.canvas.addEventListener("pointerup", () => this.drop(true));
    this.canvas.addEventListener("pointercancel", () => this.drop(false));
    this.canvas.addEventListener("pointerleave", hideTip);
    this.canvas.addEventListener("keydown", (event) => this.nudge(event));
    new ResizeObserver(() => this.draw()).observe(this.canvas);
  }

  get ledger() {
    return this.ledgerOf(this.scene.profile);
  }

  get bars() {
    const { profile, view, search } = this.scene;
    return this.barsOf(profile, this.ledger, view.threads, view.hide, search);
  }

  /** @param {Scene} scene */
  show(scene) {
    this.scene = scene;
    element("when").hidden = Boolean(scene.sides);
    this.canvas.hidden = !scene.profile.slots;
    if (scene.sides) return;
    const { layers, heights, ceiling } = this.bars;
    element("chosen").replaceChildren(...this.describeChoice());
    element("timeline-legend").replaceChildren(
      ...layers
        .filter((layer) => layer.bySlot.some(Boolean))
        .map((layer) => swatch(cssColour(layer.colour), layer.name)),
      ...(this.ledger.blind.includes(1) ? [swatch(`${themed("lost")}55`, "blind: some were lost then")] : []),
      ...(heights.some((height) => height > ceiling) ? [make("span", {}, "▴ taller than shown")] : []),
    );
    this.drawChanged(this.bars, scene.view.time, themed("ground"));
  }

  /** @returns {(Node | string)[]} */
  describeChoice() {
    const {
      profile,
      sums,
      choice: { stretch },
    } = this.scene;
    const size = amount(profile, sums.totalWeight, sums.totalSamples);
    const share = `${percent(sums.totalWeight, profile.totalWeight)} of the profile (${size})`;
    if (stretch)
      return [
        make("b", {}, this.axis.stretchText(stretch)),
        `: ${[share, ...missingIn(this.ledger, stretch)].join(", ")} `,
        make("code", {}, this.optionsText(stretch)),
      ];
    const undated = this.undatedWeight(profile)
      ? `${percent(this.undatedWeight(profile), profile.totalWeight)} has no time, and is in no stretch. `
      : "";
    const hint = profile.slots
      ? `Drag to choose a stretch. ${undated}${this.axis.startText()}`
      : profile.totalWeight
        ? "The recording holds no times."
        : "";
    return [sums.totalWeight < profile.totalWeight ? `Chosen: ${share}. ${hint}` : hint];
  }

  /** What chooses the same samples on the command line. With the page's own options, that isn't known.
   * @param {Stretch} stretch @returns {string} */
  optionsText(stretch) {
    const { profile, view, choice } = this.scene;
    const tids = profile.threads.filter((_, thread) => choice.threads[thread]).map(([, tid]) => tid);
    const ids = view.threads.includes(".") ? `--tid ${tids}` : `--pid ${view.threads}`;
    return profile.page.narrowing || view.hide
      ? ""
      : `${this.axis.optionText(stretch)}${view.threads ? ` ${ids}` : ""}`;
  }

  draw() {
    const { slots } = this.scene.profile,
      { clientWidth, clientHeight } = this.canvas;
    if (!clientWidth) return;
    const context = blank(this.canvas),
      floor = clientHeight - AXIS_HEIGHT,
      { layers, heights, ceiling } = this.bars;
    const colours = layers.map((layer) => cssColour(layer.colour)),
      [raised, lost, text] = ["raised", "lost", "text"].map(themed);
    /** On the pixels of the screen, so that neighbours leave no seam. @type {(slot: number) => number} */
    const xOf = (slot) => Math.round((slot / slots) * clientWidth * devicePixelRatio) / devicePixelRatio;
    for (let slot = 0; slot < slots; slot++) {
      const x = xOf(slot),
        width = Math.max(xOf(slot + 1) - x, 1 / devicePixelRatio);
      const scale = (floor - CUT_MARK) / Math.max(heights[slot], ceiling);
      /** @type {(colour: string, top: number, height: number) => void} */
      const fill = (colour, top, height) => {
        context.fillStyle = colour;
        context.fillRect(x, top, width, height);
      };
      // The ground tells an idle stretch from a gap between recordings.
      if (this.ledger.recorded[slot] || heights[slot]) fill(this.ledger.blind[slot] ? `${lost}55` : raised, 0, floor);
      let top = floor;
      layers.forEach(({ bySlot }, layer) => {
        const height = Math.max(bySlot[slot] * scale, 1);
        if (bySlot[slot]) fill(colours[layer], (top -= height), height);
      });
      if (this.ledger.blind[slot]) fill(lost, floor, BLIND_STRIP);
      if (heights[slot] <= ceiling) continue;
      context.fillStyle = text;
      context.fill(new Path2D(`M${x + width / 2} 0l${CUT_MARK - 1} ${CUT_MARK}h${2 - 2 * CUT_MARK}z`));
    }
    this.drawAxis(context, floor);
    const stretch = this.drag?.stretch ?? this.scene.choice.stretch;
    if (stretch) this.drawStretch(context, xOf(stretch.first), xOf(stretch.end), floor);
  }

  /** @param {CanvasRenderingContext2D} context @param {number} floor */
  drawAxis(context, floor) {
    const { clientWidth, clientHeight } = this.canvas;
    Object.assign(context, { font: "11px system-ui, sans-serif", fillStyle: themed("quiet") });
    context.fillRect(0, floor, clientWidth, 1);
    for (const [share, label] of this.axis.ticks(clientWidth / TICK_SPACING)) {
      const x = Math.round(share * clientWidth);
      context.fillRect(x, floor, 1, AXIS_HEIGHT / 2);
      if (x + 4 + context.measureText(label).width < clientWidth) context.fillText(label, x + 4, clientHeight - 2);
    }
  }

  /** @param {CanvasRenderingContext2D} context @param {number} left @param {number} right @param {number} floor */
  drawStretch(context, left, right, floor) {
    context.fillStyle = `${themed("ground")}a0`;
    context.fillRect(0, 0, left, floor);
    context.fillRect(right, 0, this.canvas.clientWidth - right, floor);
    Object.assign(context, { strokeStyle: themed("focus"), lineWidth: 2 });
    context.strokeRect(left, 1, right - left, floor - 1);
  }

  /** @param {number} x @returns {number} */
  slotAt(x) {
    const { slots } = this.scene.profile;
    return Math.min(Math.max(Math.floor((x / this.canvas.clientWidth) * slots), 0), slots - 1);
  }

  /** @param {PointerEvent} event */
  follow(event) {
    const { drag } = this,
      slot = this.slotAt(event.offsetX);
    if (drag && (drag.stretch || Math.abs(event.offsetX - drag.x) >= LEAST_DRAG)) {
      drag.stretch = { first: Math.min(slot, this.slotAt(drag.x)), end: Math.max(slot, this.slotAt(drag.x)) + 1 };
      this.draw();
    }
    const stretch = drag?.stretch ?? { first: slot, end: slot + 1 };
    showTip(event, [
      make("b", {}, this.axis.stretchText(stretch)),
      ...figuresIn(this.scene.profile, this.bars, this.ledger, stretch),
    ]);
  }

  /** A click gives all of the time again. @param {boolean} isMeant */
  drop(isMeant) {
    const { drag } = this;
    this.drag = null;
    const time = drag?.stretch ? timeOf(this.scene.profile, drag.stretch) : "";
    if (drag && isMeant && time !== this.scene.view.time) this.go({ time });
    else this.draw();
  }

  /** The arrows move the stretch, and with Shift its end. @param {KeyboardEvent} event */
  nudge(event) {
    if (!["ArrowLeft", "ArrowRight"].includes(event.key) || event.altKey) return;
    const {
        profile,
        choice: { stretch },
      } = this.scene,
      step = Math.ceil(profile.slots / 50) * (event.key === "ArrowLeft" ? -1 : 1);
    const { first, end } = stretch ?? { first: 0, end: Math.abs(step) };
    const shift = stretch
      ? Math.min(Math.max(step, event.shiftKey ? first + 1 - end : -first), profile.slots - end)
      : 0;
    event.preventDefault();
    this.go(
      { time: timeOf(profile, { first: event.shiftKey ? first : first + shift, end: end + shift }) },
      Boolean(stretch),
    );
  }
}
