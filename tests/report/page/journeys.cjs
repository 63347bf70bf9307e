// What is done on the page, and what it must then show. Most are of views/page.script.
const assert = require("node:assert/strict");
const { execFileSync } = require("node:child_process");
const fs = require("node:fs");
const { ROW } = require("./visitor.cjs");

const readJson = (file) => JSON.parse(fs.readFileSync(file, "utf8"));
const table = (...options) => JSON.parse(execFileSync("table", options, { encoding: "utf8" })).events;
const percent = (value) => `${value.toFixed(2)}%`;
const shortName = (name) => name.replace(/<.*>/, "<…>");
const entryOf = (sym, ...options) => table("-s", "sym", ...options)[0].entries.find((entry) => entry.sym === sym);

/** Each named function of `report --json` has the same self and total on the page, which has no others. */
async function agrees(visitor, event, ...options) {
  const { entries } = table("-s", "dso,sym", "--percentage", "relative", ...options)[event];
  const wanted = entries
    .filter(({ sym }) => sym && !sym.startsWith("0x"))
    .map((entry) => [shortName(entry.sym), percent(entry.overhead), percent(entry.children)]);
  const shown = (await visitor.rows("functions"))
    .filter((row) => row[4] !== "[libwork.so]")
    .map((row) => [row[4], row[0], row[2]]);
  assert.ok(wanted.length);
  assert.deepEqual(shown.sort(), wanted.sort());
}

const isDrawn = async (visitor) =>
  Object.values(await visitor.colours("graph")).some((pixels) => pixels > 5 * ROW * ROW);

/** All that a reader would compare. */
async function look(visitor) {
  await visitor.settle();
  return {
    controls: await visitor.page.$$eval("header > .row input:not(#who *), select", (all) =>
      all.map((each) => [each.value, each.checked]),
    ),
    texts: await Promise.all(
      ["kept", "chosen", "matched", "who-summary", "functions", "function"].map((id) => visitor.text(id)),
    ),
    widest: Object.entries(await visitor.colours("graph")).sort((a, b) => b[1] - a[1])[0][0],
  };
}

function contrastOf(...colours) {
  const [light, dark] = colours
    .map((colour) => {
      const parts = colour.startsWith("#")
        ? colour.match(/\w\w/g).map((hex) => parseInt(hex, 16))
        : colour.match(/\d+/g);
      const [red, green, blue] = parts.map((part) =>
        part <= 10 ? part / 255 / 12.92 : ((part / 255 + 0.055) / 1.055) ** 2.4,
      );
      return 0.2126 * red + 0.7152 * green + 0.0722 * blue + 0.05;
    })
    .sort((a, b) => b - a);
  return light / dark;
}

module.exports = {
  async figures(visitor) {
    assert.equal(await visitor.page.title(), "perf.data – perfsift");
    await agrees(visitor, 0);
    const column = async (index) => (await visitor.rows("functions")).map((row) => parseFloat(row[index]));
    const falling = (values) => [...values].sort((a, b) => b - a);
    assert.deepEqual(await column(0), falling(await column(0)));
    await visitor.clickText("#functions th", "Total");
    assert.deepEqual(await column(2), falling(await column(2)));
    await visitor.clickText("#functions th", "Total");
    assert.deepEqual(await column(2), falling(await column(2)).reverse());

    const emit = entryOf("emit"),
      compress = entryOf("compress");
    await visitor.find("emit", 4);
    const events = table("-s", "tid", "--no-children")[0].entries.find(({ tid }) => tid === 101).period;
    assert.equal(
      await visitor.text("details"),
      `${percent(emit.children)} total (${events.toLocaleString("en")} events, 400 samples) · 0.00% self · emit in app`,
    );
    await visitor.zoom("emit", 4);
    await visitor.point("graph", 0.99, 4.5 * ROW);
    assert.match(await visitor.text("details"), /emit in app$/);
    const spot = await visitor.find("compress", 5);
    assert.match(
      await visitor.text("tip"),
      new RegExp(`^${percent(compress.children)} total.*\n${percent(compress.overhead)} self\ncompress`),
    );
    assert.deepEqual(Object.keys(await visitor.colours("graph", { ...spot, y: spot.y - 7 })), [
      await visitor.colourOf("library"),
    ]);
    await visitor.press("e");
    await agrees(visitor, 1);
  },

  async neighbours(visitor) {
    const stacks = execFileSync(
      "perfsift",
      "report -q --folded --weight period --symfs root --kallsyms kallsyms".split(" "),
      { encoding: "utf8" },
    )
      .trim()
      .split("\n")
      .map((line) => ({ text: `${line.replace(/ \d+$/, "")};`, weight: Number(line.match(/\d+$/)) }));
    const sum = (part) => stacks.reduce((all, { text, weight }) => all + (text.includes(part) ? weight : 0), 0);
    const row = (name, call) => [percent((100 * sum(call)) / sum("")), name];
    await visitor.clickText("#functions td button", "eval");
    assert.deepEqual(
      (await visitor.rows("callers")).sort(),
      ["main", "eval", "emit"].map((name) => row(name, `;${name};eval;`)).sort(),
    );
    assert.deepEqual(
      (await visitor.rows("callees")).sort(),
      ["eval", "checksum", "[libwork.so]"].map((name) => row(name, `;eval;${name};`)).sort(),
    );
    await visitor.clickText("#callers td button", "emit");
    assert.equal(await visitor.text("function h2"), "emit");
  },

  async names(visitor) {
    const whole = "Sorter<std::vector<int, std::allocator<int> > >::operator()";
    await visitor.find(shortName(whole), 3);
    assert.ok((await visitor.text("tip")).includes(whole));
    await visitor.press("w");
    assert.ok((await visitor.rows("functions")).some((row) => row[4] === whole));
  },

  async lines(visitor) {
    const source = fs.readFileSync("nest.c", "utf8").split("\n");
    const wanted = readJson("lines.json").events[0].entries.filter(({ sym }) => sym === "leaf");
    const textOf = ({ srcline }) => `${srcline} ${source[srcline.split(":")[1] - 1].trim()}`;
    await visitor.clickText("#functions td button", "leaf");
    const shown = new Map((await visitor.rows("lines")).map(([share, text]) => [text, parseFloat(share)]));
    assert.ok(wanted.length);
    assert.deepEqual([...shown.keys()].sort(), wanted.map(textOf).sort());
    // C and JavaScript round an exact half in different ways.
    for (const line of wanted) assert.ok(Math.abs(shown.get(textOf(line)) - line.overhead) < 0.011, line.srcline);
  },

  async dragging(visitor) {
    await visitor.drag(0.8, 0.3);
    const [, from, to] = (await visitor.text("chosen")).match(/^1\.2\d s to 3\.2\d s: .* --time ([\d.]+),([\d.]+)$/);
    await agrees(visitor, 0, "--time", `${from},${(to - 1e-6).toFixed(6)}`);
    await visitor.drag(0.6, 1.2);
    assert.match(await visitor.text("chosen"), /^2\.4\d s to 4\.0\d s/);
    await visitor.drag(0.5, 0.5);
    await agrees(visitor, 0);
  },

  async threads(visitor) {
    await visitor.click("#who-summary");
    await visitor.clickText("#who-list .name", "app (thread 101)");
    await agrees(visitor, 0, "--tid", "101");
    await visitor.clickText("#who-list .name", "app (process 200)");
    await agrees(visitor, 0, "--tid", "101,200");
    await visitor.clickText("#who-list .name", "app (process 100)");
    await agrees(visitor, 0, "--pid", "100,200");
    await visitor.clickText("#who-list .name", "app (thread 101)");
    await agrees(visitor, 0, "--tid", "100,200");
    assert.equal(await visitor.text("who-summary"), "2 of 4 threads");
    await visitor.press("Escape");
    await visitor.drag(0.2, 0.4);
    assert.match(await visitor.text("chosen"), / --time [\d.,]+ --tid 100,200$/);
    await visitor.press("Escape");
    await agrees(visitor, 0);
  },

  async ledger(visitor) {
    await visitor.page.select("#event", "page-faults");
    assert.match(
      await visitor.text("ledger"),
      /400 kept.*\n4,000 filtered.*\n90,007 lost.*\n7 lost at an unknown time\nFilter: addr & 0x1000/,
    );
    assert.match(await visitor.text("verdict"), /Warning: page-faults: 90007 samples were lost/);
    assert.equal(
      await visitor.text("timeline-legend"),
      "kept\nfiltered\nlost\nblind: some were lost then\n▴ taller than shown",
    );
    const [filtered, lost] = [await visitor.colourOf("filtered"), await visitor.colourOf("lost")];
    for (let x = 0.05; x < 1; x += 0.1)
      assert.ok((await visitor.colours("timeline", { x, y: 0, height: 60 }))[filtered] >= 10, `at ${x}`);
    assert.ok((await visitor.colours("timeline", { x: 0.403, y: 0, height: 60 }))[lost] >= 40);
    await visitor.point("timeline", 0.1);
    assert.equal(await visitor.text("tip"), "0.40 s to 0.41 s\n1 kept\nabout 10 filtered");
    await visitor.point("timeline", 0.403);
    assert.match(await visitor.text("tip"), /up to 90,000 lost$/);
    await visitor.drag(0.3, 0.5);
    assert.match(await visitor.text("chosen"), /, 90,000 lost/);
  },

  async searching(visitor) {
    const operator = table("-s", "sym")[0].entries.find(({ sym }) => sym?.endsWith("operator()"));
    const nameless = table("-s", "dso,sym")[0].entries.find(
      ({ dso, sym }) => dso === "libwork.so" && (sym ?? "0x").startsWith("0x"),
    );
    assert.equal(await visitor.search("OPERATOR()"), `${percent(operator.children)} match`);
    assert.equal(await visitor.search("[libwork.so]"), `${percent(nameless.children)} match`);
    assert.equal(await visitor.search("^(emit|compress)$"), "0.00% match");
    await visitor.click("#regex");
    assert.equal(await visitor.text("matched"), `${percent(entryOf("emit").children)} match`);
    assert.deepEqual(
      (await visitor.rows("functions")).map((row) => row[4]),
      ["compress", "emit"],
    );
    assert.equal(await visitor.search("("), "Not a regular expression");

    await visitor.search("^parse$");
    const highlight = await visitor.colourOf("match"),
      widths = [];
    assert.ok((await visitor.colours("graph"))[highlight]);
    for (const box of [1, 2, 1]) {
      await visitor.press("Enter");
      assert.match(await visitor.text("matched"), new RegExp(`box ${box} of 2$`));
      assert.match(await visitor.text("details"), /parse in app$/);
      widths.push(parseFloat(await visitor.text("details")));
    }
    assert.ok(widths[0] > widths[1] && Math.abs(widths[0] + widths[1] - entryOf("parse").children) < 0.02);
    await visitor.click("#previous");
    assert.match(await visitor.text("matched"), /box 2 of 2$/);
    await visitor.press("Escape");
    assert.equal(await visitor.text("matched"), "");
    assert.equal((await visitor.colours("graph"))[highlight], undefined);
  },

  async history(visitor) {
    const { page } = visitor,
      looks = [await look(visitor)];
    const steps = [
      () => visitor.press("e"),
      () => visitor.press("e"),
      () => visitor.drag(0.1, 0.4),
      () => visitor.zoom("libwork", 1),
      async () => (await visitor.press("/"), page.keyboard.type("oper")),
      () => visitor.click("#invert"),
      () => visitor.press("e"),
    ];
    const hash = () => page.evaluate(() => location.hash);
    const travel = (step) =>
      page.evaluate(
        (by) =>
          new Promise((done) => {
            addEventListener("hashchange", done, { once: true });
            history.go(by);
          }).then(() => null),
        step,
      );
    for (const step of steps) {
      await step();
      looks.push(await look(visitor));
      assert.notDeepEqual(looks.at(-1), looks.at(-2));
    }
    for (let back = steps.length - 1; back >= 0; back--) {
      await travel(-1);
      assert.deepEqual(await look(visitor), looks[back]);
    }
    await travel(5);
    assert.deepEqual(await look(visitor), looks[5]);
    const link = visitor.url + (await hash());
    await page.reload();
    await visitor.ready();
    assert.deepEqual(await look(visitor), looks[5]);
    await visitor.open(link);
    assert.deepEqual(await look(visitor), looks[5]);
    assert.match(await visitor.text("details"), /libwork \(a command\)$/);
    await visitor.open(`${visitor.url}#event=none&time=x-9e99&zoom=a.b&fn=%25&sort=constructor&hide=running&unknown=1`);
    assert.deepEqual(await look(visitor), looks[0]);

    // Away from the page altogether, and back.
    await page.select("#event", "page-faults");
    const left = await look(visitor);
    await page.goto("about:blank");
    await page.evaluate(() => setTimeout(() => history.back()));
    await visitor.ready();
    assert.deepEqual(await look(visitor), left);
  },

  async keys(visitor) {
    const uses = [
      ...[
        "#invert",
        "#regex",
        "#whole",
        "#next",
        "#who-summary",
        "#functions th button",
        "#functions td button",
        "#timeline",
        "#reset",
        "#search",
      ].map((selector) => () => visitor.click(selector)),
      async () => (await visitor.page.focus("#event"), visitor.page.select("#event", "page-faults")),
    ];
    for (const use of uses) {
      await visitor.open(visitor.url);
      await use();
      await visitor.page.mouse.move(0, 0);
      await visitor.press("ArrowDown");
      const name = await visitor.text("details .name");
      assert.notEqual(name, "all", `after ${uses.indexOf(use)}`);
      await visitor.press("Enter");
      assert.equal(await visitor.text("function h2"), name);
      await visitor.press("t");
      assert.equal(await visitor.page.$eval("#panes", (panes) => panes.hidden), true);
    }
    await visitor.open(visitor.url);
    await visitor.press("ArrowDown", "ArrowRight");
    assert.equal(await visitor.text("details .name"), "libwork");
    await visitor.press("ArrowLeft", "ArrowDown", "ArrowDown", "ArrowUp");
    assert.equal(await visitor.text("details .name"), "_start");
    await visitor.page.focus("#timeline");
    await visitor.press("ArrowRight", "ArrowRight");
    assert.match(await visitor.text("chosen"), /^0\.09 s to 0\.18 s/);
  },

  async scrolling(visitor) {
    const scrollDown = async () => {
      await visitor.point("scroller", 0.5);
      await visitor.page.mouse.wheel({ deltaY: 10_000 });
      await visitor.page.waitForFunction(() => {
        const { scrollTop, clientHeight, scrollHeight } = document.getElementById("scroller");
        return scrollTop + clientHeight >= scrollHeight - 1;
      });
      await visitor.settle();
    };
    await visitor.page.setViewport({ width: 1200, height: 700 });
    await visitor.find("app", 1);
    await visitor.page.mouse.wheel({ deltaY: 400 });
    await visitor.page.waitForFunction(() => document.getElementById("scroller").scrollTop > 300);
    await visitor.settle();
    assert.notEqual(await visitor.text("details .name"), "app");
    const acts = [
      () => visitor.press("e"),
      () => visitor.press("e"),
      () => visitor.press("i"),
      () => visitor.press("i"),
      () => visitor.drag(0.1, 0.105),
      () => visitor.press("Escape"),
      () => visitor.page.setViewport({ width: 900, height: 600 }),
    ];
    for (const act of acts) {
      await scrollDown();
      assert.ok(await isDrawn(visitor), `before ${acts.indexOf(act)}`);
      await act();
      await visitor.settle();
      assert.ok(await isDrawn(visitor), `after ${acts.indexOf(act)}`);
    }
  },

  async contrast(visitor) {
    const { page } = visitor,
      data = await page.$eval("#data", (found) => JSON.parse(found.textContent));
    await visitor.search("e");
    for (const colour of [...data.paints.map((paint) => paint.colour), await visitor.colourOf("match")])
      assert.ok(contrastOf(data.ink, colour) >= 4.5, colour);
    for (const value of ["light", "dark"]) {
      await page.emulateMediaFeatures([{ name: "prefers-color-scheme", value }]);
      await visitor.settle();
      await visitor.click("#functions td button");
      await visitor.click("#who-summary");
      const { texts, grounds } = await page.evaluate(() => ({
        texts: [...new Set([...document.querySelectorAll("body *")].map((each) => getComputedStyle(each).color))],
        grounds: ["ground", "raised", "chosen", "bar"].map((name) =>
          getComputedStyle(document.body).getPropertyValue(`--${name}`),
        ),
      }));
      assert.equal(contrastOf(grounds[0], "#000000") < 2, value === "dark");
      for (const text of texts)
        for (const ground of grounds) assert.ok(contrastOf(text, ground) >= 4.5, `${text} on ${ground}`);
      await visitor.press("Escape", "ArrowDown");
      const cursor = await visitor.colours("graph");
      assert.ok(cursor["#ffffff"] > 500 && cursor["#000000"] > 500);
    }
  },

  async phone(visitor) {
    await visitor.page.setViewport({ width: 400, height: 700 });
    await visitor.drag(0.1, 0.6);
    await visitor.click("#who-summary");
    const outside = () =>
      visitor.page.$$eval("header *, main > *, #panes > *", (all) =>
        all.filter((each) => each.getBoundingClientRect().right > 400).map((each) => each.outerHTML.slice(0, 80)),
      );
    assert.deepEqual(await outside(), []);
    await visitor.press("Escape");
    await visitor.clickText("#functions td button", "eval");
    assert.deepEqual(await outside(), []);
    assert.ok(await isDrawn(visitor));
    assert.ok(await visitor.page.$eval("#functions td button", (name) => name.parentElement.offsetWidth > 150));
  },

  async part(visitor) {
    const share = percent(entryOf("compress", "--time", "11,12").overhead);
    assert.equal(
      await visitor.text("narrowing"),
      "This page is a part, made with --time 11,12 --tid 101 --symbols compress. " +
        `Its 100% is ${share} of the event in that time. The ledger and the verdict are of the whole recording.`,
    );
    assert.match(await visitor.text("timeline-legend"), /not chosen/);
  },

  async nothing(visitor) {
    await visitor.press("ArrowDown", "ArrowRight", "Enter", "i", "e", "n", "Escape");
    await visitor.drag(0.2, 0.4);
    assert.match(await visitor.text("narrowing"), /--tid 999\. Its 100% is 0\.00%/);
    assert.deepEqual(await visitor.rows("functions"), []);
    assert.ok(
      Object.keys(await visitor.colours("graph")).length && !(await isDrawn(visitor)),
      "it has words, and no box",
    );
  },

  async wall(visitor) {
    await agrees(visitor, 0, "--wall");
    assert.match(
      await visitor.text("legend"),
      /running 120\.0 ms\s+runnable 30\.0 ms\s+blocked 2\.18 s\s+unexplained 40\.0 ms/,
    );
    const pixels = await visitor.colours("graph"),
      colours = [];
    for (const state of ["running", "runnable", "blocked", "unexplained"]) colours.push(await visitor.colourOf(state));
    assert.equal(new Set(colours.filter((colour) => pixels[colour] > ROW * ROW)).size, 4);
    await visitor.drag(0.2, 0.7);
    await agrees(visitor, 0, "--wall", "--time", (await visitor.text("chosen")).split(" ").at(-1));
    await visitor.press("Escape");
    await visitor.click('#legend [data-id="blocked"]');
    assert.match(await visitor.text("details"), /^100\.00% total \(190\.0 ms\)/);
    assert.equal((await visitor.colours("graph"))[colours[2]], undefined);
  },

  async comparison(visitor) {
    assert.equal(await visitor.page.title(), "a.data → b.data – perfsift");
    const { rows } = readJson("diff.json"),
      shown = await visitor.rows("functions");
    assert.deepEqual(
      rows.filter((row) => row.significant).map((row) => row.sym),
      ["eval"],
    );
    for (const { sym, dso, before, after, significant } of rows) {
      const row = shown.find((each) => each[4] === (sym ?? `[${dso}]`));
      assert.deepEqual([row[0], row[2].endsWith("*")], [`${percent(before)} → ${percent(after)}`, significant]);
    }
    const paintAt = async (name, row) => {
      const spot = await visitor.find(name, row);
      return Object.keys(await visitor.colours("graph", { x: spot.x + 0.005, y: spot.y - 7 }))[0];
    };
    assert.equal(await paintAt("eval", 3), await visitor.colourOf("much more"));
    assert.equal(await paintAt("main", 2), await visitor.colourOf("much more"));
    assert.equal(await paintAt("parse", 3), await visitor.colourOf("noise"));
    assert.match(await visitor.text("details"), /^26\.92% before \(700\.0 ms\) · 22\.58% after \(700\.0 ms\)/);
    const grey = await visitor.colourOf("noise"),
      later = (await visitor.colours("graph"))[grey];
    await visitor.click("#baseline");
    assert.ok((await visitor.colours("graph"))[grey] > 1.1 * later);
  },

  /** The page has the colours of changes.svg, which other code works out. */
  async sameColours(visitor) {
    const boxes = [
      ...fs
        .readFileSync("changes.svg", "utf8")
        .matchAll(/: ([^<]*)<\/title><rect x="([\d.]+)" y="(\d+)" width="([\d.]+)".*?fill="(.*?)"/g),
    ];
    const wide = boxes.filter(([, , , , width]) => width > 20);
    assert.ok(wide.length > 5);
    for (const [, name, x, y, width, colour] of wide)
      assert.deepEqual(
        Object.keys(await visitor.colours("graph", { x: (Number(x) + width / 2) / 1180, y: Number(y) + 2 })),
        [colour],
        name,
      );
  },

  async hostile(visitor) {
    const isClean = () => visitor.page.evaluate(() => !document.querySelector("img, image") && document.title !== "42");
    await visitor.click("#functions td button");
    await visitor.click("#who-summary");
    await visitor.point("graph", 0.1, 2.5 * ROW);
    for (const id of ["title", "tip", "functions", "function", "who-list", "ledger"])
      assert.match(await visitor.text(id), /<img src=x/, id);
    assert.ok(await isClean());
    await visitor.page.goto(visitor.url.replace("page.html", "picture.svg"));
    assert.deepEqual(
      await visitor.page.evaluate(() => [document.documentElement.tagName, document.querySelector("parsererror")]),
      ["svg", null],
    );
    assert.match(await visitor.page.evaluate(() => document.documentElement.textContent), /<img src=x/);
    assert.ok(await isClean());
  },
};
