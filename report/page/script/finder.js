// The search box: how much matches, and stepping through the boxes that do, the widest first.
import { element, typedElement } from "./dom.js";
import { grouped, percent } from "./format.js";
import { remembering } from "./scene.js";
import { matchingBoxes } from "./search.js";
/** @import {Sums} from "./choice.js" */
/** @import {Graph} from "./graph.js" */
/** @import {Scene} from "./scene.js" */
/** @import {Search} from "./search.js" */
/** @import {Go} from "./view.js" */

/** In pixels: a match is zoomed until some of its name can be read. */
const NARROWEST_MATCH = 60;

/** @type {(sums: Sums, search: Search) => string} */
const matchedShare = ({ weight, totalWeight }, { stacks }) =>
  percent(
    weight.reduce((sum, each, stack) => sum + each * stacks[stack], 0),
    totalWeight,
  );

export class Finder {
  /** @param {Scene} scene @param {Go} go @param {Graph} graph */
  constructor(scene, go, graph) {
    this.scene = scene;
    this.graph = graph;
    this.input = typedElement("search", HTMLInputElement);
    this.matchingBoxes = remembering(matchingBoxes);
    /** @type {?{boxes: ReturnType<typeof matchingBoxes>, index: number}} */
    this.stop = null;

    // A word is one step for Back, and not one for each letter.
    this.input.addEventListener("input", () =>
      go({ search: this.input.value }, Boolean(this.scene.view.search && this.input.value)),
    );
    this.input.addEventListener("keydown", (event) => {
      if (event.key === "Enter") this.step(event.shiftKey ? -1 : 1);
    });
    element("next").addEventListener("click", () => this.step(1));
    element("previous").addEventListener("click", () => this.step(-1));
  }

  /** @param {Scene} scene */
  show(scene) {
    if (scene.search !== this.scene.search || scene.sums !== this.scene.sums || scene.tree !== this.scene.tree)
      this.stop = null;
    this.scene = scene;
    if (this.input.value !== scene.view.search) this.input.value = scene.view.search;
    element("matched").textContent = this.status();
  }

  /** @returns {string} */
  status() {
    const { search, sums, sides } = this.scene;
    if (!search) return "";
    if (search.isInvalid) return "Not a regular expression";
    const shares = (sides ? [sides.before, sides.after] : [sums]).map((each) => matchedShare(each, search)).join(" → ");
    return `${shares} match${this.stop ? `, box ${this.stop.index + 1} of ${grouped(this.stop.boxes.count)}` : ""}`;
  }

  /** @param {number} direction */
  step(direction) {
    const { search, sums, tree } = this.scene,
      boxes = search && this.matchingBoxes(tree, sums.weight, search);
    if (!boxes?.count) return;
    const index =
      ((this.stop?.index ?? (direction > 0 ? -1 : 0)) + direction + boxes.stops.length) % boxes.stops.length;
    this.stop = { boxes, index };
    this.graph.moveTo(tree.boxAt(boxes.stops[index].at, boxes.stops[index].depth), NARROWEST_MATCH);
    element("matched").textContent = this.status();
  }
}
