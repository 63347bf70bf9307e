// What perfsift wrote into the page, and how its bulk is unpacked. report/page/html.c is the other
// half. Stacks and cells are columns of numbers, so a million of them make no objects.

/**
 * @typedef {{key: string, legend: string, colour: string}} Paint
 * @typedef {{time: number, slot: number, samples: ?number, filtered: ?number, lost: ?number, blind: boolean}} Interval
 * @typedef {{from: number, to: number, lost: number}} Loss
 * @typedef {{filter: ?string, filtered: ?number, intervals: Interval[], losses: Loss[], lost_undated: number}} RecordedEvent
 * @typedef {{origin_wall_ns: ?number, events: RecordedEvent[], unattributed_intervals: Interval[],
 *            lost_unattributed: number}} Recording
 * @typedef {{event: ?string, input: string, level: string, finding: string}} Reason
 * @typedef {{runs: number, whole: number}} Side `whole` is the period that its shares are of.
 * @typedef {{filter: ?string, summary: string, before: Side, after: Side, drift: ?number}} Comparison
 * @typedef {{slots: number, interval_ns: number, origin_us: ?number, chosen: [first: number, last: number][]}} Axis
 *
 * @typedef {object} PageEvent
 * @property {string} name
 * @property {boolean} is_clock Its periods are nanoseconds.
 * @property {boolean} is_first The page opens with it.
 * @property {number} samples
 * @property {?number} filtered
 * @property {?number} lost
 * @property {number} expired
 * @property {boolean} has_periods
 * @property {number} [unnarrowed_weight] Also of the threads and functions that options left out.
 * @property {number} [filtered_wait_ns]
 * @property {[number, number][]} [origins] Each is a recording, and one of its events.
 * @property {Comparison} [comparison]
 * @property {number} offset In the numbers.
 * @property {number} stacks
 * @property {number} frames
 * @property {number} cells
 *
 * @typedef {object} Page
 * @property {string} title
 * @property {string} narrowing The options that left samples out.
 * @property {string} verdict_text
 * @property {Reason[]} reasons
 * @property {string[]} notes
 * @property {boolean} is_wall
 * @property {boolean} has_whole_names
 * @property {string} ink
 * @property {Paint[]} paints
 * @property {Axis} [axis]
 * @property {Recording[]} [recordings]
 * @property {PageEvent[]} events
 * @property {string} tables
 * @property {string} numbers
 *
 * @typedef {[ratio: ?number, low: ?number, high: ?number, pace: number]} Change
 * @typedef {{gain_sigmas: number, box_sigmas: number, box_share: number, much_share: number, least_pace: number,
 *            most_pace: number, least_gain: number}} Rule
 * @typedef {object} Tables
 * @property {[name: string, short: ?string, binary: ?string, paint: number, isInlined: number][]} functions
 * @property {[pid: number, tid: number, comm: string][]} threads
 * @property {[file: string, number: number, text: ?string][]} lines
 * @property {(?Change)[]} [changes]
 * @property {Rule} [rule]
 *
 * @typedef {{page: Page, tables: Tables[], numbers: Uint8Array}} Data
 */

/** @type {(base64: string) => Promise<Response>} */
async function inflate(base64) {
  const text = atob(base64),
    bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  const stream = /** @type {ReadableStream} */ (new Response(bytes).body);
  return new Response(stream.pipeThrough(new DecompressionStream("gzip")));
}

/** @type {(json: string) => Promise<Data>} */
export async function readData(json) {
  /** @type {Page} */
  const page = JSON.parse(json);
  const [tables, numbers] = await Promise.all([
    inflate(page.tables).then((plain) => plain.json()),
    inflate(page.numbers).then((plain) => plain.arrayBuffer()),
  ]);
  // A recording may have no event but the one for its side band.
  if (!page.events.length) {
    page.events.push({
      name: "none",
      is_clock: false,
      is_first: true,
      samples: 0,
      filtered: 0,
      lost: 0,
      expired: 0,
      has_periods: false,
      offset: 0,
      stacks: 0,
      frames: 0,
      cells: 0,
    });
    tables.push({ functions: [], threads: [], lines: [] });
  }
  return { page, tables, numbers: new Uint8Array(numbers) };
}

export class Varints {
  /** @param {Uint8Array} bytes @param {number} at */
  constructor(bytes, at) {
    this.bytes = bytes;
    this.at = at;
  }

  /** @returns {number} */
  next() {
    const { bytes } = this;
    let value = 0;
    // Shifts are fast, and periods outgrow them.
    for (let shift = 0; shift < 28; shift += 7) {
      const byte = bytes[this.at++];
      value |= (byte & 127) << shift;
      if (!(byte & 128)) return value;
    }
    return value + 2 ** 28 * this.next();
  }

  /** @param {number} count @returns {Int32Array} */
  smallOnes(count) {
    const column = new Int32Array(count);
    for (let i = 0; i < count; i++) column[i] = this.next();
    return column;
  }

  /** @param {number} count @returns {Float64Array} */
  largeOnes(count) {
    const column = new Float64Array(count);
    for (let i = 0; i < count; i++) column[i] = this.next();
    return column;
  }
}
