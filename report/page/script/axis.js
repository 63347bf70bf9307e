// Times along the timeline, as text. They count from its start, or on a long one they are the wall clock's.
/** @import {Stretch} from "./choice.js" */
/** @import {Page} from "./data.js" */

const LONG_MS = 120_000;
const MINUTE_MS = 60_000,
  DAY_MS = 86_400_000;
const TICKS_MS = [
  1,
  2,
  5,
  10,
  20,
  50,
  100,
  200,
  500,
  1000,
  2000,
  5000,
  10_000,
  15_000,
  30_000,
  ...[1, 2, 5, 10, 15, 30, 60, 120, 180, 360, 720].map((minutes) => minutes * MINUTE_MS),
];

/** @type {(ms: number, decimals: number) => string} */
const seconds = (ms, decimals) => (ms / 1000).toFixed(decimals);

/** How many it takes to show steps of this length. @type {(ms: number) => number} */
const decimalsFor = (ms) => (ms % 10 ? 3 : ms % 100 ? 2 : ms % 1000 ? 1 : 0);

export class TimeAxis {
  /** @param {Page} page */
  constructor({ axis, recordings }) {
    const wallNs = recordings?.find((recording) => recording.origin_wall_ns !== null)?.origin_wall_ns;
    this.slotMs = (axis?.interval_ns ?? 0) / 1e6;
    this.lengthMs = this.slotMs * (axis?.slots ?? 0);
    this.originUs = axis?.origin_us ?? null;
    this.wallMs = wallNs ? Math.round(wallNs / 1e6) : null;
  }

  /** "2026-12-29 17:28:00.250", in the reader's zone. @param {number} ms @returns {string} */
  wallText(ms) {
    const date = new Date((this.wallMs ?? 0) + ms);
    return new Date(date.getTime() - date.getTimezoneOffset() * MINUTE_MS).toISOString().slice(0, -1).replace("T", " ");
  }

  /** @returns {boolean} */
  isByWall() {
    return this.wallMs !== null && this.lengthMs > LONG_MS;
  }

  /** @returns {string} */
  startText() {
    if (this.wallMs === null) return "";
    const zone = new Intl.DateTimeFormat("en", { timeZoneName: "short" })
      .formatToParts(this.wallMs)
      .find((part) => part.type === "timeZoneName");
    return `The timeline starts at ${this.wallText(0).slice(0, 19)} ${zone?.value ?? ""}.`;
  }

  /** @param {Stretch} stretch @returns {string} */
  stretchText({ first, end }) {
    const [from, to] = [first, end].map((slot) => slot * this.slotMs),
      decimals = decimalsFor(this.slotMs);
    if (!this.isByWall()) return `${seconds(from, decimals)} s to ${seconds(to, decimals)} s`;
    return [from, to].map((ms) => this.wallText(ms).slice(this.lengthMs > DAY_MS ? 5 : 11, -1)).join(" to ");
  }

  /** The option that chooses it. @param {Stretch} stretch @returns {string} */
  optionText({ first, end }) {
    const { originUs } = this;
    /** @type {(slot: number) => string | number} */
    const typed = (slot) =>
      originUs === null
        ? this.wallText(slot * this.slotMs).replace(" ", "T")
        : Number(seconds(originUs / 1000 + slot * this.slotMs, 6));
    return `--time ${typed(first)},${typed(end)}`;
  }

  /** At round times. Each is a share of the length, and a label. @param {number} most @returns {[number, string][]} */
  ticks(most) {
    const least = this.lengthMs / most,
      step = TICKS_MS.find((ms) => ms >= least) ?? Math.ceil(least / DAY_MS) * DAY_MS;
    const offset = this.isByWall() ? Date.parse(`${this.wallText(0).replace(" ", "T")}Z`) : 0;
    /** @type {[number, string][]} */
    const ticks = [];
    for (let ms = Math.ceil(offset / step) * step - offset; ms < this.lengthMs; ms += step) {
      const label = this.isByWall()
        ? this.wallText(ms).slice(this.lengthMs > DAY_MS ? 5 : 11, step % MINUTE_MS ? 19 : 16)
        : `${seconds(ms, decimalsFor(step))} s`;
      ticks.push([ms / this.lengthMs, label]);
    }
    return ticks;
  }
}
