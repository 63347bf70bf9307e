// Figures as text.
/** @import {Profile} from "./profile.js" */

/** Only nothing is "0.00%". @type {(part: number, whole: number, decimals?: number) => string} */
export function percent(part, whole, decimals = 2) {
  const value = whole ? (100 * part) / whole : 0,
    least = 10 ** -decimals;
  return value > 0 && value < least / 2 ? `<${least.toFixed(decimals)}%` : `${value.toFixed(decimals)}%`;
}

/** @type {(fraction: number, decimals?: number) => string} */
export function signedPercent(fraction, decimals = 2) {
  const text = Math.abs(100 * fraction).toFixed(decimals);
  return `${fraction < 0 && Number(text) ? "-" : "+"}${text}%`;
}

const GROUPED = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });

/** @type {(value: number) => string} */
export const grouped = (value) => GROUPED.format(value);

/** "1 sample", "1,200 samples". @type {(value: number, noun: string, plural?: string) => string} */
export const counted = (value, noun, plural = `${noun}s`) => `${grouped(value)} ${value === 1 ? noun : plural}`;

/** To three or four digits. @type {(ns: number) => string} */
export function duration(ns) {
  const [scale, unit] = ns >= 1e9 ? [1e9, "s"] : ns >= 1e6 || !ns ? [1e6, "ms"] : [1e3, "µs"],
    value = ns / scale;
  return `${value.toFixed(value >= 1000 || !ns ? 0 : value >= 10 ? 1 : 2)} ${unit}`;
}

const COMPACT = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });
/** A larger count has only its first digits. */
const LARGEST_EXACT = 999_999;

/** What a weight is of. @type {(profile: Profile) => "time" | "events" | "samples"} */
export const unitOf = ({ event }) => (!event.has_periods ? "samples" : event.is_clock ? "time" : "events");

/** "30.0 ms", "1,871" or "12.3M". @type {(profile: Profile, weight: number) => string} */
export function weightText(profile, weight) {
  if (unitOf(profile) === "time") return duration(weight);
  return weight > LARGEST_EXACT ? COMPACT.format(weight) : grouped(weight);
}

/** "30.0 ms, 120 samples". A sample of --wall may stand for any time, so those aren't counted.
 * @type {(profile: Profile, weight: number, samples: number) => string} */
export function amount(profile, weight, samples) {
  if (profile.page.is_wall) return duration(weight);
  if (weight === samples) return counted(samples, "sample");
  return `${weightText(profile, weight)}${unitOf(profile) === "events" ? " events" : ""}, ${counted(samples, "sample")}`;
}
