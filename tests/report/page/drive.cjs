// usage: drive.cjs JOURNEY... Each starts on ./page.html, newly opened in $BROWSER_NAME.
const assert = require("node:assert/strict");
const journeys = require("./journeys.cjs");
const { launch, Visitor } = require("./visitor.cjs");

async function main() {
  const browser = await launch(process.env.BROWSER_NAME);
  try {
    for (const name of process.argv.slice(2)) {
      const visitor = await Visitor.arrive(browser);
      await journeys[name](visitor);
      assert.deepEqual(visitor.faults, [], `${name} met errors, or the network`);
      await visitor.page.close();
    }
  } finally {
    await browser.close();
  }
}

main().catch((error) => {
  console.error(error);
  process.exitCode = 1;
});
