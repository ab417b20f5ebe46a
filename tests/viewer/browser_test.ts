// Uses the page as a person would. Chromium is slow to start, so all the steps share one.
import assert from "node:assert/strict";
import { openProfile } from "../../lib/open/profile.ts";
import { profilePage } from "../../lib/open/profile_page.ts";
import { openSources } from "../../lib/open/sources.ts";
import { toFlameGraph, toFlameSvg, toSpeedscope } from "../../lib/render/mod.ts";
import { folded, perfAnswers, recorded, stackOf } from "../profile/support.ts";
import { testWith } from "../support/needs.ts";
import { fixture, temporaryDirectory } from "../support/run.ts";
import { HANG_SECONDS } from "../support/wait.ts";
import { launchBrowser, percent, SPEEDSCOPE } from "./support.ts";

const ROW = 20;
const HOSTILE = [
  "</script><script>window.injected = 1</script>",
  "<img src=x onerror=window.injected=1>",
  "<!--",
  "__proto__",
];
const LONG_NAME = `ns::${"Layer::".repeat(34)}function`;
const DEEP = Array.from({ length: 80 }, (_, depth) => `level${depth}`);
const unnamed = stackOf(["main", "[unknown]"], 44);
/** 10,000 samples. In the graph, parse comes first, then render. */
const STACKS = [
  stackOf(["main", "parse", "shared"], 5000),
  stackOf(["main", "render", ...HOSTILE], 2500),
  stackOf(["main", ...DEEP, "bottom"], 1455),
  stackOf(["main", LONG_NAME], 1000),
  { ...unnamed, frames: unnamed.frames.with(0, { ...unnamed.frames[0], symbol: null }) },
  stackOf(["main", "tiny", "shared"], 1),
  stackOf(["main", "touch"], 7, "page-faults"),
];

/** What a person does and sees, in the page's own words. */
function personAt(page, folder) {
  let count = 0;
  const spot = async (share, depth) => {
    const { x, y, width } = await page.locator(".flame canvas").boundingBox();
    return [x + share * width, y + (depth + 0.5) * ROW];
  };
  return {
    async open(content, ending = "html") {
      const path = `${folder}/${count++}.${ending}`;
      Deno.writeTextFileSync(path, content);
      await page.goto(`file://${path}`);
    },
    sees: (selector, text) => page.locator(selector, { hasText: text }).first().waitFor(),
    seesNo: (selector) => page.locator(selector).waitFor({ state: "detached" }),
    click: async (share, depth) => page.mouse.click(...await spot(share, depth)),
    doubleClick: async (share, depth) => page.mouse.dblclick(...await spot(share, depth)),
    search: (text) => page.getByLabel("Search").fill(text),
    tab: (name) => page.getByRole("tab", { name, exact: true }).click(),
    async press(...keys) {
      for (const key of keys) await page.keyboard.press(key);
    },
    async rows(label) {
      const rows = page.locator(`.table[aria-label="${label}"] .rows .row`);
      await rows.nth(1).waitFor();
      return rows.evaluateAll((all) => all.map((row) => [...row.children].map((cell) => cell.textContent)));
    },
  };
}

const STEPS = {
  async "a double click zooms to that frame, and Back and reloading keep the view"(person, page) {
    await person.open(toFlameGraph(STACKS));
    await person.doubleClick(0.6, 2);
    await person.sees(".chip", "Zoom: render");
    await person.search("main");
    const found = "1 function in 100.00% of all samples, 100.00% of the zoomed frame";
    await person.sees(".found", found);
    await page.reload();
    await person.sees(".found", found);
    await person.search("parse");
    await person.sees(".found", "50.00% of all samples, 0.00% of the zoomed frame");
    await page.goBack();
    await page.goBack();
    await person.seesNo(".found");
    await person.sees(".chip", "Zoom: render");
    await page.goBack();
    await person.seesNo(".chip");
  },

  async "the chosen event and its figures agree after leaving and coming back"(person, page) {
    await page.getByLabel("Event").selectOption({ label: "page-faults" });
    await person.sees(".totals", "7 samples");
    await page.goto("about:blank");
    await page.goBack();
    await person.sees(".totals", "7 samples");
    assert.equal(await page.getByLabel("Event").inputValue(), "1");
    await page.getByLabel("Event").selectOption({ label: "cycles" });
  },

  async "a search takes text or an expression, and refuses one that would never end"(person) {
    await person.search("[unknown]");
    await person.sees(".found", "1 function in 0.44% of all samples");
    await person.search("layer");
    await person.sees(".found", "1 function in 10.00%");
    await person.search("cycles");
    await person.sees(".found", "No function matches");
    await person.search("^(parse|render)$");
    await person.sees(".found", "2 functions in 75.00%");
    await person.search("(.*::)*Foo");
    await person.sees(".found", "takes too long");
    await person.search("RENDER");
    await person.sees(".found", "1 function in 25.00%");
  },

  async "a search goes to a match that is out of sight, or too narrow to be drawn"(person, page) {
    await person.search("bottom");
    await page.waitForFunction((top) => {
      const { scrollTop, clientHeight } = document.querySelector(".flame");
      return scrollTop <= top && top < scrollTop + clientHeight;
    }, (DEEP.length + 2) * ROW);
    await person.search("tiny");
    await person.sees(".found", "0.01%");
    await person.press("Enter");
    await person.sees(".chip", "Zoom: tiny");
    await person.search("");
    await page.locator(".chip").click();
  },

  async "a function lists all of its callers, however small"(person, page) {
    await person.click(0.2, 3);
    await person.sees("aside h2", "shared");
    assert.deepEqual(await page.getByLabel("Called by").getByRole("button").allTextContents(), [
      "50.00%parse",
      "0.01%tiny",
    ]);
    await person.tab("Callers and callees");
    await page.getByRole("application", { name: "Callers" }).focus();
    await person.press("ArrowUp", "ArrowRight");
    await person.sees(".spoken", "tiny, 0.01%");
    await person.tab("Flame graph");
  },

  async "a long name can be read, selected and copied"(person, page) {
    await person.click(0.95, 2);
    const name = page.locator("aside h2", { hasText: LONG_NAME });
    assert.ok(await name.evaluate((element) => element.scrollWidth <= element.clientWidth));
    await name.click({ clickCount: 3 });
    assert.equal(await page.evaluate(() => String(getSelection()).trim()), LONG_NAME);
    await page.getByLabel("Copy the name").click();
    await person.sees("aside button", "Copied");
    assert.equal(await page.evaluate(() => navigator.clipboard.readText()), LONG_NAME);
  },

  async "the keyboard alone reaches frames, zooms, and walks the tree"(person, page) {
    await person.open(toFlameGraph(STACKS));
    await person.sees(".totals", "10,000 samples");
    for (let presses = 0; await page.locator(".flame:focus").count() === 0; presses++) {
      assert.ok(presses < 20, "Tab does not reach the graph");
      await person.press("Tab");
    }
    await person.press("ArrowDown", "ArrowDown", "ArrowRight", "Enter");
    await person.sees(".chip", "Zoom: render");
    await person.press("Escape", "2");
    await page.getByRole("treegrid").focus();
    await person.press("ArrowLeft", "ArrowDown");
    await person.sees('.row[aria-selected="true"]', "level0");
  },

  async "names stay text in every view, and in the SVG"(person, page) {
    await person.open(toFlameGraph(STACKS, { title: HOSTILE[0] }));
    await person.click(0.6, 3);
    await person.sees("aside h2", HOSTILE[0]);
    await person.tab("Call tree");
    assert.deepEqual((await person.rows("Call tree")).slice(5, 8).map((cells) => cells[4]), HOSTILE.slice(1));
    assert.deepEqual(
      await page.evaluate(() => [document.title, "injected" in globalThis, document.images.length]),
      [HOSTILE[0], false, 0],
    );
    await person.open(toFlameSvg([...STACKS, stackOf(["\x00\uffff\ud800&"], 1, "odd")]), "svg");
    const titles = await page.locator("g > title").allTextContents();
    for (const name of HOSTILE) assert.ok(titles.includes(`${name} (25.00%)`), name);
    assert.equal(await page.locator("script, parsererror").count(), 0);
  },

  async "choosing a thread or dragging over a range filters the rest as perf's samples say"(person, page) {
    const answers = perfAnswers("frames");
    await person.open(
      profilePage(recorded("frames"), { sources: openSources({ sourceDirs: [fixture("profile")] }) }).html,
    );
    await page.getByLabel(/^Thread helper/).check();
    await person.sees(".totals", `${answers.filter(({ thread }) => thread === "helper").length} samples`);
    await page.locator(".chip").click();
    const { x, y, width } = await page.locator(".track canvas").first().boundingBox();
    await page.mouse.move(x + 0.6 * width, y + 5);
    await page.mouse.down();
    await page.mouse.move(x + 0.2 * width, y + 5, { steps: 2 });
    await page.mouse.up();
    await person.sees("footer", "--time");
    const [from, to] = /--time (.*)/.exec(await page.locator("footer code").textContent())[1].split(",").map(
      Number,
    );
    const elapsed = ({ time }) => time - answers[0].time;
    assert.deepEqual([from, to].map((seconds) => Math.round(10 * seconds / elapsed(answers.at(-1)))), [2, 6]);
    const own = answers.filter((sample) => elapsed(sample) >= from && elapsed(sample) <= to);
    const inChecksum = own.filter(({ stack }) => stack[0].symbol === "checksum").length;
    await person.tab("Functions");
    const share = percent(inChecksum, own.length);
    assert.deepEqual((await person.rows("Functions"))[0], [
      share,
      share,
      `${inChecksum}.0 ms`,
      `${inChecksum}`,
      "checksum",
      "work",
    ]);
    await person.tab("Call tree");
    await page.getByLabel("Invert").check();
    await person.sees(".rows .row:first-child", "checksum");
  },

  async "the hottest function has its source and instructions, and the page says that it holds source"(
    person,
  ) {
    await person.sees("header", "Holds source code");
    await person.tab("Code");
    const source = Deno.readTextFileSync(fixture("profile/work.c")).split("\n");
    const lines = await person.rows("Source");
    for (const [, , place, text] of lines) assert.equal(text, source[place.split(":")[1] - 1]);
    assert.equal(Math.round(lines.reduce((sum, [self]) => sum + (parseFloat(self) || 0), 0)), 100);
    await person.sees('.table[aria-label="Instructions"] .row[aria-selected="true"]', /%/);
  },

  async "at 400 pixels, in the dark, names have room and all text has contrast"(person, page) {
    await page.setViewportSize({ width: 400, height: 800 });
    await page.emulateMedia({ colorScheme: "dark" });
    await person.tab("Functions");
    await person.rows("Functions");
    assert.ok((await page.locator(".rows .name").first().boundingBox()).width > 220);
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 400);
    assert.deepEqual(await page.evaluate(faintTexts), []);
    await page.setViewportSize({ width: 1200, height: 800 });
    await page.emulateMedia({ colorScheme: "light" });
    assert.deepEqual(await page.evaluate(faintTexts), []);
  },

  async "a comparison shows growth in red and shrinkage in blue, with both amounts"(person, page) {
    const baseline = openProfile(folded(["main;grows 1000", "main;shrinks 9000"]));
    await person.open(
      profilePage(openProfile(folded(["main;grows 8000", "main;shrinks 3000"])), { baseline }).html,
    );
    await person.sees(".totals", "10,000 → 11,000");
    await page.setViewportSize({ width: 900, height: 800 });
    assert.ok(await page.getByRole("tablist").evaluate((tabs) => tabs.scrollWidth <= tabs.clientWidth));
    await page.setViewportSize({ width: 1200, height: 800 });
    const rednessAt = (share) =>
      page.locator(".flame canvas").evaluate((canvas, [x, y]) => {
        const [red, , blue] = canvas.getContext("2d").getImageData(x * canvas.width, y, 1, 1).data;
        return Math.sign(red - blue);
      }, [share, 2.5 * ROW]);
    await person.click(0.5, 1);
    await person.sees("aside", "was 10,000, +10.0%");
    assert.deepEqual([await rednessAt(0.5), await rednessAt(0.95)], [1, -1]);
    await person.tab("Functions");
    assert.deepEqual((await person.rows("Functions")).slice(0, 2).map((cells) => cells.slice(2, 6)), [
      ["1,000", "8,000", "+700.0%", "grows"],
      ["9,000", "3,000", "-66.7%", "shrinks"],
    ]);
  },

  async "the page says what to doubt: a cut-off file, missing binaries, and its filters"(
    person,
    page,
    folder,
  ) {
    const bytes = Deno.readFileSync(fixture("profile/frames.data"));
    await person.open(
      profilePage(openProfile(bytes.subarray(0, 9000), { root: folder }), { ignore: "idle" }).html,
    );
    await person.sees(".warnings", "100.00% of the samples have no name");
    await page.getByRole("button", { name: "Details" }).click();
    await person.sees(".doubts .warning", /cut|truncated/i);
    await person.sees(".doubts .unnamed", /\/opt\/work.*Fix:/);
    await person.sees(".doubts dd", "--ignore idle");
  },

  async "speedscope reads its export, with each thread and perf's count for the hottest function"(
    person,
    page,
    folder,
  ) {
    const path = `${folder}/frames.speedscope.json`;
    Deno.writeFileSync(path, toSpeedscope(recorded("frames").stacks({ perSample: true })));
    const answers = perfAnswers("frames");
    const inChecksum = answers.filter(({ tid, stack }) =>
      tid === answers[0].tid && stack[0].symbol === "checksum"
    );
    await page.goto(SPEEDSCOPE);
    await page.locator("input[type=file]").first().setInputFiles(path);
    await person.sees("div", /\(1\/3\)/);
    await page.getByText("Sandwich").click();
    await person.sees("tr", new RegExp(`${inChecksum.length}\\.00ms.*checksum`));
  },
};

/** Runs in the page. Gives the texts whose contrast with their background is under 4.5 to 1. */
function faintTexts() {
  const luminanceOf = (color) =>
    color.match(/[\d.]+/g).slice(0, 3).map((value) => ((value / 255 + 0.055) / 1.055) ** 2.4)
      .reduce((sum, value, index) => sum + value * [0.2126, 0.7152, 0.0722][index], 0.05);
  const backgroundOf = (element) => {
    const color = getComputedStyle(element).backgroundColor;
    return color.startsWith("rgb(") ? color : backgroundOf(element.parentElement);
  };
  return [...document.querySelectorAll("#app *")].filter((element) =>
    element.firstChild instanceof Text &&
    Math.abs(Math.log(luminanceOf(getComputedStyle(element).color) / luminanceOf(backgroundOf(element)))) <
      Math.log(4.5)
  ).map(({ textContent }) => textContent);
}

testWith(["chromium"], "the page in Chromium", async (test) => {
  using folder = temporaryDirectory();
  await using browser = await launchBrowser();
  const page = await browser.newPage({
    viewport: { width: 1200, height: 800 },
    permissions: ["clipboard-read", "clipboard-write"],
  });
  page.setDefaultTimeout(1000 * HANG_SECONDS);
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.stack));
  page.on("request", (request) => /^(file|blob|data):/.test(request.url()) || faults.push(request.url()));
  const person = personAt(page, folder.path);
  for (const [name, step] of Object.entries(STEPS)) {
    await test.step(name, async () => {
      await step(person, page, folder.path);
      assert.deepEqual(faults.splice(0), []);
    });
  }
});
