// usage: page.cjs FILE. Prints a line for each thing done on the page: milliseconds, and what it was.
// Each is from the event, as the browser stamped it, to the end of the frame that shows the result.
const { launch, Visitor, ROW } = require("../report/page/visitor.cjs");

function watch() {
  const afterFrame = (since) =>
    new Promise((done) => requestAnimationFrame(() => setTimeout(() => done(performance.now() - since))));
  for (const type of ["click", "keydown"])
    addEventListener(type, (event) => (window.took = afterFrame(event.timeStamp)), true);
  addEventListener("pointerup", (event) => (window.released = afterFrame(event.timeStamp)), true);
  window.drawn = new Promise((done) =>
    new MutationObserver(() => done(afterFrame(0))).observe(document, {
      subtree: true,
      attributeFilter: ["aria-busy"],
    }),
  );
}

async function main() {
  const browser = await launch(process.env.BROWSER_NAME ?? "chromium");
  const visitor = await Visitor.arrive(browser, process.argv[2]),
    { page } = visitor;
  const time = async (what, act, mark = "took") => {
    await act();
    console.log((await page.evaluate((name) => window[name], mark)).toFixed(1), what);
  };
  const clickRow = async (row) => {
    await visitor.point("graph", 0.3, (row + 0.5) * ROW);
    await visitor.settle();
    await page.mouse.down();
    await page.mouse.up();
  };
  await page.evaluateOnNewDocument(watch);
  await time("drawn", () => visitor.open(visitor.url), "drawn");
  await time("zoom into a command", () => clickRow(1));
  await time("zoom into a function", () => clickRow(2));
  await time("zoom out", () => visitor.press("Escape"));
  await time("choose a function", () => visitor.click("#functions td button"));
  await time("choose a stretch", () => visitor.drag(0.05, 0.9), "released");
  await time("list the threads", () => visitor.click("#who-summary"));
  await time("choose a process or a thread", () => visitor.click("#who-list label:nth-child(3)"));
  await visitor.press("Escape", "Escape");
  await time("show all", () => visitor.press("Escape"));
  await time("sort by total", () => visitor.clickText("#functions th", "Total"));
  await time("a letter of a search", () => visitor.search("7"));
  await time("the first match", () => visitor.press("Enter"));
  await visitor.press("Escape");
  await time("invert", () => visitor.press("i"));
  await time("zoom, inverted", () => clickRow(1));
  await browser.close();
}

main();
