// Uses the page as a person does: with the mouse and the keys, and by what is on the screen.
const { execFileSync } = require("node:child_process");
const path = require("node:path");
const puppeteer = require("puppeteer-core");

const ROW = 18;

/** It asks nothing of the network. */
function launch(name) {
  const executablePath = execFileSync("sh", ["-c", 'command -v "$0"', name], { encoding: "utf8" }).trim();
  const userDataDir = path.resolve("browser");
  if (name.includes("firefox"))
    return puppeteer.launch({ browser: "firefox", executablePath, userDataDir, timeout: 120_000 });
  const args = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    ...(process.getuid() === 0 ? ["--no-sandbox"] : []),
  ];
  return puppeteer.launch({ executablePath, userDataDir, args, timeout: 120_000 });
}

class Visitor {
  static async arrive(browser, file = "page.html") {
    const visitor = Object.assign(new Visitor(), {
      page: await browser.newPage(),
      faults: [],
      url: `file://${path.resolve(file)}`,
    });
    visitor.page.on("pageerror", (error) => visitor.faults.push(error.stack ?? error.message));
    visitor.page.on(
      "request",
      (request) => /^(file|data|about):/.test(request.url()) || visitor.faults.push(request.url()),
    );
    await visitor.page.setViewport({ width: 1200, height: 800 });
    await visitor.open(visitor.url);
    return visitor;
  }

  async open(url) {
    await this.page.goto("about:blank");
    await this.page.goto(url);
    await this.ready();
  }

  async ready() {
    await this.page.waitForSelector('body[aria-busy="false"]');
    await this.settle();
  }

  /** Until the next frame has been drawn. */
  settle() {
    return this.page.evaluate(() => new Promise((done) => requestAnimationFrame(() => setTimeout(done))));
  }

  text(id) {
    return this.page.$eval(`#${id}`, (found) => found.innerText.trim());
  }

  /** The rows of a table, each as the texts of its cells. */
  rows(id) {
    return this.page.$$eval(`#${id} tbody tr`, (rows) =>
      rows.map((row) => [...row.cells].map((cell) => cell.textContent)),
    );
  }

  async click(selector) {
    await this.page.click(selector);
    await this.settle();
  }

  /** The first element of this kind with just this text. */
  async clickText(selector, text) {
    const found = await this.page.evaluateHandle(
      (...[kind, wanted]) => [...document.querySelectorAll(kind)].find((each) => each.textContent === wanted),
      selector,
      text,
    );
    await found.click();
    await this.settle();
  }

  async press(...keys) {
    for (const key of keys) await this.page.keyboard.press(key);
    await this.settle();
  }

  /** Replaces what is in the search box. */
  async search(text) {
    await this.press("Escape", "/");
    await this.page.keyboard.type(text);
    return this.text("matched");
  }

  /** Moves the pointer to a share of an element's width, so many pixels down. */
  async point(id, share, down = 20) {
    const box = await (await this.page.$(`#${id}`)).boundingBox();
    await this.page.mouse.move(box.x + Math.min(share * box.width, box.width - 1), box.y + down);
  }

  async drag(from, to) {
    await this.point("timeline", from);
    await this.page.mouse.down();
    await this.point("timeline", (from + to) / 2);
    await this.point("timeline", to);
    await this.page.mouse.up();
    await this.settle();
  }

  /** Looks along a row of the graph for a box, and leaves the pointer on it. */
  async find(name, row) {
    for (let share = 0.01; share < 1; share += 0.04) {
      await this.point("graph", share, (row + 0.5) * ROW);
      if ((await this.text("details .name")) === name) return { x: share, y: (row + 0.5) * ROW };
    }
    throw new Error(`no box ${name} in row ${row}`);
  }

  async zoom(name, row) {
    await this.find(name, row);
    await this.page.mouse.down();
    await this.page.mouse.up();
    await this.point("title", 0, 0);
    await this.settle();
  }

  /** How many pixels of a canvas have each colour. With `at`, only that one counts. */
  colours(id, at) {
    return this.page.$eval(
      `#${id}`,
      (canvas, spot) => {
        const area = spot ? [spot.x * canvas.width, spot.y, 1, spot.height ?? 1] : [0, 0, canvas.width, canvas.height];
        const counts = new Map();
        for (const pixel of new Uint32Array(canvas.getContext("2d").getImageData(...area).data.buffer))
          if (pixel >>> 24 === 255) counts.set(pixel, (counts.get(pixel) ?? 0) + 1);
        const hex = (pixel) =>
          `#${[0, 8, 16].map((shift) => ((pixel >> shift) & 255).toString(16).padStart(2, "0")).join("")}`;
        return Object.fromEntries([...counts].map(([pixel, count]) => [hex(pixel), count]));
      },
      at,
    );
  }

  /** Where the legend has it. */
  colourOf(label) {
    return this.page.evaluate(
      (wanted) =>
        getComputedStyle(
          ["#legend .key", "#timeline-legend .key"]
            .flatMap((keys) => [...document.querySelectorAll(keys)])
            .find((key) => key.textContent.startsWith(wanted)),
        )
          .getPropertyValue("--colour")
          .trim(),
      label,
    );
  }
}

module.exports = { launch, Visitor, ROW };
