// The list in which processes and threads are chosen. They go by their ids, as many share a name.
import { choiceOf, sumByColumn } from "./choice.js";
import { element, make, refill, typedElement } from "./dom.js";
import { counted, percent } from "./format.js";
import { remembering } from "./scene.js";
import { itemsOf, withItem } from "./view.js";
/** @import {Profile} from "./profile.js" */
/** @import {Scene} from "./scene.js" */
/** @import {Go} from "./view.js" */

/** @typedef {{id: string, label: string, weight: number, threads: Member[]}} Member A process, or a thread. */

const MOST_LISTED = 300;

/** The heaviest first. @type {(profile: Profile, time: string, hidden: string) => Member[]} */
function listProcesses(profile, time, hidden) {
  const everyone = choiceOf(profile, time, "", hidden);
  const weights = sumByColumn(profile, everyone, profile.weight, profile.thread, profile.threads.length);
  /** @type {Map<number, Member>} */
  const byPid = new Map();
  profile.threads.forEach(([pid, tid, comm], thread) => {
    const process = byPid.get(pid) ?? { id: `${pid}`, label: "", weight: 0, threads: [] };
    byPid.set(pid, process);
    if (!process.label || tid === pid) process.label = `${comm} (process ${pid})`;
    process.weight += weights[thread];
    process.threads.push({
      id: `${pid}.${tid}`,
      label: `${comm} (thread ${tid})`,
      weight: weights[thread],
      threads: [],
    });
  });
  for (const process of byPid.values()) process.threads.sort((a, b) => b.weight - a.weight);
  return [...byPid.values()].sort((a, b) => b.weight - a.weight);
}

/** @type {(scene: Scene) => string} */
function summarise({ profile, choice, view }) {
  const chosen = profile.threads.filter((_, thread) => choice.threads[thread]);
  if (!view.threads) return chosen.length === 1 ? "1 thread" : `All ${counted(chosen.length, "thread")}`;
  return chosen.length === 1
    ? `${chosen[0][2]} (${chosen[0][1]})`
    : `${chosen.length} of ${counted(profile.threads.length, "thread")}`;
}

export class ThreadList {
  /** @param {Scene} scene @param {Go} go */
  constructor(scene, go) {
    this.scene = scene;
    this.go = go;
    this.holder = typedElement("who", HTMLDetailsElement);
    this.filter = typedElement("who-filter", HTMLInputElement);
    this.listProcesses = remembering(listProcesses);
    this.holder.addEventListener("toggle", () => this.fill());
    this.filter.addEventListener("input", () => this.fill());
    document.addEventListener("pointerdown", ({ target }) => {
      if (target instanceof Node && !this.holder.contains(target)) this.close();
    });
  }

  /** @param {Scene} scene */
  show(scene) {
    this.scene = scene;
    this.holder.hidden = Boolean(scene.sides);
    element("who-summary").textContent = summarise(scene);
    this.fill();
  }

  /** @returns {boolean} Whether it was open. */
  close() {
    const wasOpen = this.holder.open;
    this.holder.open = false;
    return wasOpen;
  }

  fill() {
    if (!this.holder.open) return;
    const { profile, view } = this.scene,
      processes = this.listProcesses(profile, view.time, view.hide);
    const whole = processes.reduce((sum, process) => sum + process.weight, 0);
    const text = this.filter.value.trim().toLowerCase(),
      chosen = new Set(itemsOf(view.threads));
    /** @type {(member: Member) => boolean} */
    const fits = (member) => member.label.toLowerCase().includes(text);
    const listed = processes.flatMap((process) => {
      const threads = process.threads.filter((thread) => fits(process) || fits(thread));
      return threads.length
        ? [process, ...(process.threads.length > 1 ? threads : [])].map((member) => ({ member, process }))
        : [];
    });
    refill(element("who-list"), [
      this.row("all", "Everything", "", !chosen.size, () => ""),
      ...listed.slice(0, MOST_LISTED).map(({ member, process }) => {
        const isOn = chosen.has(member.id) || chosen.has(process.id);
        return this.row(member.id, member.label, percent(member.weight, whole), isOn, () =>
          this.toggled(member, process, isOn),
        );
      }),
      make(
        "p",
        { class: "quiet" },
        listed.length > MOST_LISTED ? `And ${listed.length - MOST_LISTED} more. Type a name or an id above.` : "",
      ),
    ]);
  }

  /** @param {string} id @param {string} label @param {string} share @param {boolean} isOn @param {() => string} threadsAfter */
  row(id, label, share, isOn, threadsAfter) {
    const box = make("input", { type: "checkbox", "data-id": id, ...(isOn ? { checked: "" } : {}) });
    box.addEventListener("change", () => this.go({ threads: threadsAfter() }));
    return make(
      "label",
      { class: id.includes(".") ? "thread" : "" },
      box,
      make("span", { class: "share" }, share),
      make("span", { class: "name" }, label),
    );
  }

  /** The view's list after a click. @param {Member} member @param {Member} process @param {boolean} wasOn @returns {string} */
  toggled(member, process, wasOn) {
    const list = itemsOf(this.scene.view.threads),
      ids = process.threads.map((thread) => thread.id);
    if (member === process) return withItem(list.filter((id) => !ids.includes(id)).join(), process.id, !wasOn);
    return withItem(list.flatMap((id) => (id === process.id ? ids : [id])).join(), member.id, !wasOn);
  }
}
