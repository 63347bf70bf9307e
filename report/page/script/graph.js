// The flame graph, on a canvas. Only boxes of a pixel or more are laid out, and only the rows in view
// are drawn, so the cost doesn't depend on the number of stacks.
import { figuresOfBox, labelOfBox, paintsOfBox, whereabouts } from "./boxes.js";
import { blank, element, hideTip, make, showTip, themed, typedElement } from "./dom.js";
import { NO_FUNCTION } from "./profile.js";
import { encloses, pathOf } from "./tree.js";
/** @import {Scene} from "./scene.js" */
/** @import {Box} from "./tree.js" */
/** @import {Go} from "./view.js" */

/** `covered` is the width of all its children, also of those that are too narrow to draw.
 * @typedef {{box: Box, x: number, width: number, covered: number}} Placed */

// All in pixels.
const ROW = 18,
  BASELINE = 13,
  INSET = 3;
const BOX_FONT = "12px ui-monospace, monospace";
/** A box that the keys lead to is zoomed until it has this width. */
const NARROWEST_CURSOR = 4;
/** One can scroll as far as there are boxes of this width. */
const NARROWEST_TOWER = 3;

/** @type {(scene: Scene) => string} */
function whyEmpty({ profile, choice, sides }) {
  if (!profile.totalWeight)
    return profile.page.narrowing ? "The options left no samples." : "This event has no samples.";
  if (sides) return "This side has no samples. Try the other's widths.";
  return `${choice.threads.includes(1) ? "What is chosen has no samples" : "The chosen threads aren't here"}. Try Show all.`;
}

export class Graph {
  /** @param {Scene} scene @param {Go} go */
  constructor(scene, go) {
    this.scene = scene;
    this.go = go;
    this.canvas = typedElement("graph", HTMLCanvasElement);
    this.scroller = element("scroller");
    this.cursor = scene.zoomed;
    /** @type {Placed[][]} */
    this.rows = [];

    this.canvas.addEventListener("click", (event) => this.zoomTo(this.boxUnder(event)));
    this.canvas.addEventListener("pointermove", (event) => this.hover(event));
    this.canvas.addEventListener("pointerleave", () => this.describe(this.cursor));
    this.scroller.addEventListener("scroll", () => {
      this.describe(this.cursor);
      this.draw();
    });
    new ResizeObserver(() => this.redraw()).observe(this.scroller);
  }

  /** @param {Scene} scene */
  show(scene) {
    const before = this.scene,
      { tree, zoomed, sums } = scene;
    const kept = tree === before.tree ? tree.follow(pathOf(this.cursor), sums.weight) : zoomed;
    const hasMoved = tree !== before.tree || !encloses(zoomed, before.zoomed) || !encloses(before.zoomed, zoomed);
    this.scene = scene;
    this.cursor = encloses(zoomed, kept) ? kept : zoomed;
    if (hasMoved || sums !== before.sums || before === scene) this.layOut();
    if (hasMoved || before === scene) this.scrollToZoomed();
    this.describe(this.cursor);
    this.draw();
  }

  redraw() {
    this.layOut();
    this.draw();
  }

  /** Down to the last row that one can scroll to, or that is in view. */
  layOut() {
    const { tree, zoomed, sums } = this.scene,
      { clientWidth, clientHeight } = this.scroller;
    const scale = clientWidth / tree.sum(sums.weight, zoomed),
      running = tree.runningSumsOf(sums.weight);
    /** @type {Placed[][]} */
    const rows = (this.rows = []);
    let deepest = zoomed.depth;
    for (let box = /** @type {?Box} */ (zoomed); box && tree.sum(sums.weight, zoomed); box = box.parent)
      rows[box.depth] = [{ box, x: 0, width: clientWidth, covered: 0 }];
    for (let depth = zoomed.depth; rows[depth] && depth <= Math.max(deepest + 1, clientHeight / ROW); depth++)
      for (const parent of rows[depth]) {
        const start = running[tree.endOf(parent.box, NO_FUNCTION)];
        let taken = 0;
        parent.covered = scale * (running[parent.box.end] - start);
        for (const box of tree.children(parent.box, sums.weight, 1 / scale)) {
          const width = scale * (running[box.end] - running[box.first]);
          const x = parent.x + (tree.isInverted ? taken : scale * (running[box.first] - start));
          (rows[depth + 1] ??= []).push({ box, x, width, covered: 0 });
          taken += width;
          if (width >= NARROWEST_TOWER) deepest = depth + 1;
        }
      }
    this.canvas.style.height = `${clientHeight}px`;
    element("extent").style.height = `${(deepest + 2) * ROW}px`;
  }

  /** What it calls is what the reader wants to see, so it goes near the top. */
  scrollToZoomed() {
    const top = this.scene.zoomed.depth * ROW,
      { scrollTop, clientHeight } = this.scroller;
    if (top < scrollTop || top > scrollTop + clientHeight / 2) this.scroller.scrollTop = top - 2 * ROW;
  }

  draw() {
    const context = blank(this.canvas),
      { scrollTop, clientHeight } = this.scroller,
      { page } = this.scene.profile;
    const colours = Object.fromEntries([
      ["match", themed("match")],
      ["narrow", themed("line")],
      ...page.paints.map((paint) => [paint.key, paint.colour]),
    ]);
    context.font = BOX_FONT;
    if (!this.rows.length) {
      context.fillStyle = themed("text");
      context.fillText(whyEmpty(this.scene), INSET, 2 * BASELINE);
      return;
    }
    const letter = context.measureText("0").width;
    context.translate(0, -scrollTop);
    for (let depth = Math.max(Math.floor(scrollTop / ROW) - 1, 0); depth * ROW < scrollTop + clientHeight; depth++)
      for (const placed of this.rows[depth] ?? []) this.drawBox(context, placed, colours, letter);
    this.drawCursor(context);
  }

  /** @param {CanvasRenderingContext2D} context @param {Placed} placed @param {Record<string, string>} colours @param {number} letter */
  drawBox(context, { box, x, width, covered }, colours, letter) {
    const { scene } = this,
      y = box.depth * ROW,
      filled = Math.max(width - 1, 1);
    /** @type {[string, number][]} */
    const paints = scene.search?.functions[box.fn] ? [["match", 1]] : paintsOfBox(scene, box);
    // The children are drawn over this, and it is left where they are too narrow.
    if (covered > 1) {
      context.fillStyle = colours.narrow;
      context.fillRect(x, y + ROW, covered - 1, ROW - 1);
    }
    if (width > 2) context.clearRect(x + filled, y, width - filled, ROW);
    let left = x;
    for (const [paint, share] of paints) {
      context.fillStyle = colours[paint];
      context.fillRect(left, y, share * filled, ROW - 1);
      left += share * filled;
    }
    context.fillStyle = scene.profile.page.ink;
    if (box.fn === scene.chosen && box.parent) context.fillRect(x, y + ROW - 3, filled, 2);
    const columns = Math.floor((width - 2 * INSET) / letter);
    if (columns < 3) return;
    if (scene.profile.hasInlined) context.font = scene.profile.isInlined(box.fn) ? `italic ${BOX_FONT}` : BOX_FONT;
    context.fillText(labelOfBox(scene, box, columns), x + INSET, y + BASELINE);
  }

  /** Dark inside light, which shows on any box and any ground. @param {CanvasRenderingContext2D} context */
  drawCursor(context) {
    const placed = this.placedOf(this.cursor);
    if (!placed) return;
    for (const [colour, lineWidth] of /** @type {const} */ ([
      ["#ffffff", 4],
      ["#000000", 2],
    ])) {
      Object.assign(context, { strokeStyle: colour, lineWidth });
      context.strokeRect(placed.x, placed.box.depth * ROW, Math.max(placed.width - 1, 1), ROW - 1);
    }
  }

  /** @param {Box} box @returns {Placed | undefined} */
  placedOf(box) {
    return this.rows[box.depth]?.find((placed) => placed.box.first === box.first);
  }

  /** @param {MouseEvent} event @returns {Box | undefined} */
  boxUnder({ offsetX, offsetY }) {
    const row = this.rows[Math.floor((offsetY + this.scroller.scrollTop) / ROW)];
    return row?.find(({ x, width }) => offsetX >= x && offsetX < x + width)?.box;
  }

  /** @param {Box} box */
  describe(box) {
    const { profile, hasWholeNames } = this.scene;
    hideTip();
    element("details").replaceChildren(
      `${figuresOfBox(this.scene, box).join(" · ")} · `,
      make("b", { class: "name" }, profile.nameOf(box.fn, hasWholeNames)),
      ` ${whereabouts(profile, box.fn)}`,
    );
  }

  /** @param {PointerEvent} event */
  hover(event) {
    const box = this.boxUnder(event),
      { profile } = this.scene;
    this.describe(box ?? this.cursor);
    if (box && event.pointerType === "mouse")
      showTip(event, [
        ...figuresOfBox(this.scene, box),
        make("b", { class: "name" }, profile.nameOf(box.fn, true)),
        make("span", { class: "quiet" }, whereabouts(profile, box.fn)),
      ]);
  }

  /** As the view has it. @param {Box} box @returns {string} */
  zoomOf(box) {
    return pathOf(box)
      .map((fn) => this.scene.profile.keyOf(fn))
      .join(".");
  }

  /** And its function is the chosen one. @param {Box | undefined} box */
  zoomTo(box) {
    if (!box) return;
    this.cursor = box;
    this.go({ zoom: this.zoomOf(box), fn: box.parent ? this.scene.profile.keyOf(box.fn) : "" });
  }

  /** Zooms as little as it takes for the cursor to be seen there. @param {Box | null | undefined} box @param {number} narrowest */
  moveTo(box, narrowest = NARROWEST_CURSOR) {
    if (!box) return;
    const { tree, sums, zoomed } = this.scene,
      widest = (tree.sum(sums.weight, box) * this.scroller.clientWidth) / narrowest;
    let frame = box;
    while (
      frame.parent &&
      tree.sum(sums.weight, frame.parent) <= widest &&
      !(encloses(frame, zoomed) && encloses(zoomed, box))
    )
      frame = frame.parent;
    this.cursor = box;
    if (!encloses(zoomed, box) || tree.sum(sums.weight, zoomed) > widest) this.go({ zoom: this.zoomOf(frame) }, true);
    const top = box.depth * ROW,
      { scrollTop, clientHeight } = this.scroller;
    this.scroller.scrollTop = Math.min(Math.max(scrollTop, top + 2 * ROW - clientHeight), top);
    this.describe(box);
    this.draw();
  }

  moveUp() {
    const { parent } = this.cursor;
    if (parent && parent.depth < this.scene.zoomed.depth) this.go({ zoom: this.zoomOf(parent) }, true);
    this.moveTo(parent);
  }

  /** To the widest child. */
  moveDown() {
    const { tree, sums } = this.scene,
      children = tree.children(this.cursor, sums.weight);
    this.moveTo(children.reduce((a, b) => (tree.sum(sums.weight, b) > tree.sum(sums.weight, a) ? b : a), children[0]));
  }

  /** To the next box of the row. From the zoomed one, that is its sibling. @param {number} step */
  moveAlong(step) {
    const { tree, sums, zoomed } = this.scene,
      { parent, depth, first } = this.cursor;
    const row =
      parent && depth === zoomed.depth
        ? tree.children(parent, sums.weight)
        : (this.rows[depth] ?? []).filter((placed) => placed.width >= NARROWEST_CURSOR).map((placed) => placed.box);
    const next = row[row.findIndex((box) => box.first === first) + step];
    if (next && depth === zoomed.depth) this.go({ zoom: this.zoomOf(next) }, true);
    this.moveTo(next);
  }
}
