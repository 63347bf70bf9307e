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

/** @type {(profile: Profile) => boolean} */
export const isTimed = ({ event }) => event.is_clock && event.has_periods;

/** "30.0 ms, 120 samples". A sample of --wall may stand for any time, so those aren't counted.
 * @type {(profile: Profile, weight: number, samples: number) => string} */
export function amount(profile, weight, samples) {
  if (profile.page.is_wall) return duration(weight);
  return isTimed(profile) ? `${duration(weight)}, ${counted(samples, "sample")}` : counted(samples, "sample");
}
