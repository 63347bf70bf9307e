// The little that all parts need of the document. Names from a recording only ever become text nodes.

/** @template {HTMLElement} Type @param {string} id @param {new () => Type} type @returns {Type} */
export function typedElement(id, type) {
  const found = document.getElementById(id);
  if (!(found instanceof type)) throw new Error(`the page has no ${id}`);
  return found;
}

/** @type {(id: string) => HTMLElement} */
export const element = (id) => typedElement(id, HTMLElement);

/** @type {(tag: string, attributes: Record<string, string>, ...children: (Node | string)[]) => HTMLElement} */
export function make(tag, attributes, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

/** An entry of a legend. @type {(colour: string, ...children: (Node | string)[]) => HTMLElement} */
export const swatch = (colour, ...children) =>
  make("span", { class: "key", style: `--colour: ${colour}` }, ...children);

/** Replaces the children, and the focus goes to the one that has the same `data-id`.
 * @type {(parent: HTMLElement, children: (Node | string)[]) => void} */
export function refill(parent, children) {
  const id = parent.contains(document.activeElement) ? document.activeElement?.getAttribute("data-id") : null;
  parent.replaceChildren(...children);
  const heir = id ? parent.querySelector(`[data-id="${CSS.escape(id)}"]`) : null;
  if (heir instanceof HTMLElement) heir.focus({ preventScroll: true });
}

/** One of the colours in page.css. @type {(name: string) => string} */
export const themed = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);

/** Clears a canvas, whose units are then the pixels of CSS. @type {(canvas: HTMLCanvasElement) => CanvasRenderingContext2D} */
export function blank(canvas) {
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  const [width, height] = [canvas.clientWidth, canvas.clientHeight].map((size) => Math.round(size * devicePixelRatio));
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  context.clearRect(0, 0, width / devicePixelRatio, height / devicePixelRatio);
  return context;
}

const TIP_GAP = 14;

/** Beside the pointer, and inside the window. @type {(event: MouseEvent, lines: (Node | string)[]) => void} */
export function showTip({ clientX, clientY }, lines) {
  const tip = element("tip"),
    { clientWidth, clientHeight } = document.documentElement;
  tip.replaceChildren(...lines.map((line) => make("div", {}, line)));
  tip.hidden = false;
  tip.style.left = "0";
  const fitsBelow = clientY + TIP_GAP + tip.offsetHeight <= clientHeight;
  tip.style.top = `${Math.max(fitsBelow ? clientY + TIP_GAP : clientY - TIP_GAP - tip.offsetHeight, 0)}px`;
  tip.style.left = `${Math.max(Math.min(clientX + TIP_GAP, clientWidth - tip.offsetWidth - 1), 0)}px`;
}

/** @type {() => void} */
export function hideTip() {
  element("tip").hidden = true;
}
