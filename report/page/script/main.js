// The page. Data and a view (view.js) make a scene (scene.js), which each part shows. A part changes
// nothing itself: it calls go(), and then all are shown again.
//
// The build joins the modules into one by dropping their imports. So each import is one line, no two
// modules have a top-level name in common, and only this one runs anything.
import { Controls } from "./controls.js";
import { readData } from "./data.js";
import { element } from "./dom.js";
import { Finder } from "./finder.js";
import { Graph } from "./graph.js";
import { paintsInUse, showLedger, showLegend, showVerdict } from "./heading.js";
import { remembering, sceneMaker } from "./scene.js";
import { FunctionTable } from "./table.js";
import { ThreadList } from "./threads.js";
import { Timeline } from "./timeline.js";
import { readView, writeView } from "./view.js";
/** @import {Go} from "./view.js" */

/** @type {() => Promise<void>} */
async function start() {
  const data = await readData(element("data").textContent ?? ""),
    sceneOf = sceneMaker(data);
  let scene = sceneOf(readView());

  /** @type {Go} */
  const go = (change, replaces = false) => {
    writeView({ ...readView(), ...change }, replaces);
    update();
  };
  const graph = new Graph(scene, go),
    timeline = new Timeline(scene, go),
    threads = new ThreadList(scene, go);
  const finder = new Finder(scene, go, graph),
    paintsOfProfile = remembering(paintsInUse);
  // The graph is last, as it has the room that the others leave.
  const parts = [new Controls(scene, go, graph, finder, threads), threads, finder, new FunctionTable(scene, go), graph];

  function show() {
    timeline.show(scene);
    showLedger(scene.profile, timeline.ledger);
    showLegend(scene, paintsOfProfile(scene.profile), go);
    for (const part of parts) part.show(scene);
  }

  function update() {
    scene = sceneOf(readView());
    show();
  }

  showVerdict(data.page);
  show();
  // A browser that comes back to a page puts its controls as they were, which may not be as the URL says.
  for (const type of ["hashchange", "pageshow"]) window.addEventListener(type, update);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", update);
}

start()
  .catch((error) => {
    Object.assign(element("failure"), {
      hidden: false,
      textContent: `This page can't be shown (${error}). It may have been cut short, or this browser may be older than 2023.`,
    });
    throw error;
  })
  .finally(() => document.body.setAttribute("aria-busy", "false"));
