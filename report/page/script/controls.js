// The switches and the keys. Each only changes the view, and is set from it again.
import { element, typedElement } from "./dom.js";
import { eventKeys } from "./view.js";
/** @import {Finder} from "./finder.js" */
/** @import {Graph} from "./graph.js" */
/** @import {Scene} from "./scene.js" */
/** @import {ThreadList} from "./threads.js" */
/** @import {Go, View} from "./view.js" */

/** By the id of its checkbox. @type {Record<string, {isOn: (scene: Scene) => boolean, change: (isOn: boolean) => Partial<View>}>} */
const SWITCHES = {
  invert: { isOn: ({ view }) => Boolean(view.invert), change: (isOn) => ({ invert: isOn ? "1" : "", zoom: "" }) },
  regex: { isOn: ({ view }) => Boolean(view.regex), change: (isOn) => ({ regex: isOn ? "1" : "" }) },
  whole: { isOn: (scene) => scene.hasWholeNames, change: (isOn) => ({ names: isOn ? "whole" : "short" }) },
  "show-table": { isOn: ({ view }) => !view.table, change: (isOn) => ({ table: isOn ? "" : "hidden" }) },
  baseline: { isOn: ({ view }) => Boolean(view.baseline), change: (isOn) => ({ baseline: isOn ? "1" : "" }) },
  noise: { isOn: ({ view }) => Boolean(view.noise), change: (isOn) => ({ noise: isOn ? "1" : "" }) },
};

/** What Escape undoes first, and what it undoes when none of that is left. */
const MARKS = { zoom: "", search: "", fn: "" },
  NARROWINGS = { time: "", threads: "", hide: "" };

/** Does the element that has the focus need this key for itself? @type {(target: ?EventTarget, key: string) => boolean} */
function claims(target, key) {
  if (target instanceof HTMLInputElement && target.type === "search")
    return !["Escape", "ArrowUp", "ArrowDown"].includes(key);
  if (target instanceof HTMLSelectElement) return key.startsWith("Arrow") || key === "Enter";
  return target instanceof Element && target.matches("button, summary") && key === "Enter";
}

export class Controls {
  /** @param {Scene} scene @param {Go} go @param {Graph} graph @param {Finder} finder @param {ThreadList} threads */
  constructor(scene, go, graph, finder, threads) {
    this.scene = scene;
    this.go = go;
    this.graph = graph;
    this.threads = threads;
    this.events = typedElement("event", HTMLSelectElement);
    for (const key of eventKeys(scene.profile.page.events.map((event) => event.name)))
      this.events.add(new Option(key, key));

    /** @type {Map<string, () => void>} */
    this.keys = new Map(
      Object.entries({
        ArrowUp: () => graph.moveUp(),
        ArrowDown: () => graph.moveDown(),
        ArrowLeft: () => graph.moveAlong(-1),
        ArrowRight: () => graph.moveAlong(1),
        Enter: () => graph.zoomTo(graph.cursor),
        Escape: () => this.escape(),
        "/": () => finder.input.select(),
        n: () => finder.step(1),
        N: () => finder.step(-1),
        i: () => this.flip("invert"),
        w: () => this.flip("whole"),
        t: () => this.flip("show-table"),
        e: () => this.switchEvent((this.scene.eventIndex + 1) % this.events.length),
      }),
    );
    this.listen();
  }

  listen() {
    for (const id of Object.keys(SWITCHES)) element(id).addEventListener("change", () => this.flip(id));
    this.events.addEventListener("change", () => this.switchEvent(this.events.selectedIndex));
    element("reset").addEventListener("click", () => this.reset({ ...MARKS, ...NARROWINGS }));
    document.addEventListener("keydown", (event) => {
      const act = this.keys.get(event.key);
      if (
        !act ||
        event.defaultPrevented ||
        event.ctrlKey ||
        event.metaKey ||
        event.altKey ||
        claims(event.target, event.key)
      )
        return;
      event.preventDefault();
      if (event.key === "/") element("search").focus();
      else this.focusGraph();
      act();
    });
    // After a click the keys are the graph's again. Enter on a button is a click too, without `detail`.
    document.addEventListener("click", ({ detail, target }) => {
      if (detail && target instanceof Element && target.closest("button, summary, tr, #timeline")) this.focusGraph();
    });
  }

  /** @param {Scene} scene */
  show(scene) {
    this.scene = scene;
    this.events.selectedIndex = scene.eventIndex;
    for (const [id, { isOn }] of Object.entries(SWITCHES)) typedElement(id, HTMLInputElement).checked = isOn(scene);
    element("widths-label").hidden = element("noise-label").hidden = !scene.sides;
  }

  focusGraph() {
    this.graph.canvas.focus({ preventScroll: true });
  }

  /** @param {string} id */
  flip(id) {
    this.go(SWITCHES[id].change(!SWITCHES[id].isOn(this.scene)));
  }

  /** @param {number} index */
  switchEvent(index) {
    this.go({ event: this.events.options[index].value, zoom: "" });
    this.focusGraph();
  }

  /** @param {Partial<View>} cleared */
  reset(cleared) {
    this.go(cleared);
    this.graph.moveTo(this.scene.tree.root);
  }

  escape() {
    const { view } = this.scene;
    if (!this.threads.close()) this.reset(view.zoom || view.search || view.fn ? MARKS : NARROWINGS);
  }
}
