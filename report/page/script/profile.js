// One event's samples. The nouns are those of report/page/flame.h: functions, stacks of them, and
// cells, each of which is one stack in one thread, interval and source line. All go by their index.
import { Varints } from "./data.js";
/** @import {Data} from "./data.js" */

/** Under --wall, in the order of their paints. */
export const STATES = ["running", "runnable", "blocked", "unexplained"];
export const NO_FUNCTION = -1;

export class Profile {
  /** @param {Data} data @param {number} index */
  constructor({ page, tables, numbers }, index) {
    const event = page.events[index],
      varints = new Varints(numbers, event.offset);
    this.page = page;
    this.event = event;
    this.functions = tables[index].functions;
    this.hasInlined = this.functions.some((_, fn) => this.isInlined(fn));
    this.threads = tables[index].threads;
    this.lines = tables[index].lines;
    this.changes = tables[index].changes ?? [];
    this.rule = tables[index].rule;
    this.slots = page.axis?.slots ?? 0;

    /** The functions of all stacks, each from its root on. */
    this.frames = new Int32Array(event.frames);
    /** By stack, and one more: where it starts in `frames`, and where its cells do. */
    this.firstFrame = new Int32Array(event.stacks + 1);
    this.firstCell = new Int32Array(event.stacks + 1);
    /** By stack: how many functions it shares with the one before, the one whose self time it is, and its index in STATES. */
    this.shared = new Int32Array(event.stacks);
    this.own = new Int32Array(event.stacks);
    this.state = new Uint8Array(event.stacks);
    /** Stacks that lack their own function, as they were cut or are garbage. @type {number[]} */
    this.strays = [];
    this.readStacks(varints);

    for (let stack = 0; stack < event.stacks; stack++)
      this.firstCell[stack + 1] = this.firstCell[stack] + varints.next();
    /** By cell. Slots and lines count from 1, and 0 is unknown. In a comparison, a thread is a side. */
    this.slot = varints.smallOnes(event.cells);
    this.thread = varints.smallOnes(event.cells);
    this.line = varints.smallOnes(event.cells);
    this.samples = varints.largeOnes(event.cells);
    this.weight = varints.largeOnes(event.cells);
    this.addUpSteps();
    this.totalWeight = this.weight.reduce((sum, weight) => sum + weight, 0);

    /** @type {Map<string, number>} */
    this.byKey = new Map();
  }

  /** @param {Varints} varints */
  readStacks(varints) {
    const { frames, firstFrame } = this,
      firstState = this.page.paints.findIndex((paint) => paint.key === STATES[0]);
    for (let stack = 0, at = 0, before = 0; stack < this.own.length; before = firstFrame[stack++]) {
      for (let shared = (this.shared[stack] = varints.next()); shared; shared--) frames[at++] = frames[before++];
      for (let added = varints.next(); added; added--) frames[at++] = varints.next();
      firstFrame[stack + 1] = at;
      const own = varints.next();
      this.own[stack] = own ? own - 1 : frames[at - 1];
      if (own && !frames.subarray(firstFrame[stack], at).includes(own - 1)) this.strays.push(stack);
      this.state[stack] = varints.next() - firstState;
    }
  }

  addUpSteps() {
    const { slot, line, firstCell } = this;
    for (let stack = 0; stack < this.own.length; stack++)
      for (let cell = firstCell[stack] + 1; cell < firstCell[stack + 1]; cell++) slot[cell] += slot[cell - 1];
    for (let cell = 0, last = 0; cell < line.length; cell++)
      line[cell] = last += (line[cell] >>> 1) ^ -(line[cell] & 1);
  }

  /** @param {number} fn @param {boolean} isWhole @returns {string} */
  nameOf(fn, isWhole) {
    if (fn === NO_FUNCTION) return "all";
    const [name, short] = this.functions[fn];
    return isWhole ? name : (short ?? name);
  }

  /** @param {number} fn @returns {string} */
  binaryOf(fn) {
    return fn === NO_FUNCTION || this.kindOf(fn) === "remark" ? "" : (this.functions[fn][2] ?? "");
  }

  /** The key of its paint. @param {number} fn @returns {string} */
  kindOf(fn) {
    return fn === NO_FUNCTION ? "command" : this.page.paints[this.functions[fn][3]].key;
  }

  /** @param {number} fn @returns {boolean} */
  isInlined(fn) {
    return fn !== NO_FUNCTION && this.functions[fn][4] === 1;
  }

  /**
   * What stands for a function in the URL. It is a hash of its names, so a link still holds when the
   * page is made again from another recording.
   * @param {number} fn @returns {string}
   */
  keyOf(fn) {
    const [name, , binary, , isInlined] = this.functions[fn],
      text = `${name}\n${binary}\n${isInlined}`;
    let hash = 0x811c9dc5;
    for (let i = 0; i < text.length; i++) hash = Math.imul(hash ^ text.charCodeAt(i), 0x01000193);
    const key = (hash >>> 0).toString(36);
    this.byKey.set(key, fn);
    return key;
  }

  /** @param {string} key @returns {number} */
  find(key) {
    if (key && !this.byKey.has(key))
      this.byKey.set(
        key,
        this.functions.findIndex((_, fn) => this.keyOf(fn) === key),
      );
    return this.byKey.get(key) ?? NO_FUNCTION;
  }
}
