import { output } from "../../support/run.ts";
import { HANG_SECONDS } from "../../support/wait.ts";
import { launchBrowser, SPEEDSCOPE } from "../../viewer/support.ts";
import { callTreeIn } from "../call_tree.ts";

export const needs = ["perf", "gcc", "chromium"];

const nextPaint = (page) =>
  page.evaluate(() => new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve))));

/** Does `work` in a tab, and gives the CPU time that the tab's process took until the next paint. */
async function measureIn(page, work) {
  const session = await page.context().newCDPSession(page);
  await session.send("Performance.enable");
  const cpuNow = async () =>
    1000 *
    (await session.send("Performance.getMetrics")).metrics.find(({ name }) => name === "ProcessTime").value;
  const [cpuBefore, start] = [await cpuNow(), performance.now()];
  await work();
  await nextPaint(page);
  return { wall: performance.now() - start, cpu: await cpuNow() - cpuBefore };
}

/** Opens the page of the recording in `place`, works in it, and opens the same profile in speedscope. */
async function measurePage({ compare, objscope, scratch }, place, stacks) {
  // Folded stacks are the least work for speedscope. With each sample's time, as the page has, its tab crashes.
  for (const name of ["page.html", "cpu.folded"]) {
    await output([...objscope, "report", "-o", name], place);
    console.log(`${name}: ${(Deno.statSync(`${scratch}/${name}`).size / 1e6).toFixed(1)} MB`);
  }

  await using browser = await launchBrowser();
  let page;
  const freshTab = async (url) => {
    await page?.close();
    page = await browser.newPage({ viewport: { width: 1400, height: 900 } });
    page.setDefaultTimeout(1000 * HANG_SECONDS);
    await page.goto(url);
  };
  const openOurs = async () => {
    // Starting at a local file keeps the page in the process that is measured.
    await freshTab(`file://${scratch}/`);
    return measureIn(page, async () => {
      await page.goto(`file://${scratch}/page.html`);
      await page.locator(".flame canvas").waitFor();
    });
  };
  const openSpeedscope = async () => {
    await freshTab(SPEEDSCOPE);
    return measureIn(page, async () => {
      await page.locator("input[type=file]").first().setInputFiles(`${scratch}/cpu.folded`);
      await page.getByText("Sandwich").waitFor();
    });
  };
  const say = (name, { cpu, wall }) =>
    console.log(`${name}: ${cpu.toFixed(0)} ms CPU, ${wall.toFixed(0)} ms wall`);
  await openOurs();
  const { x, y } = await page.locator(".flame canvas").boundingBox();
  const actions = {
    "choosing a range": async () => {
      await page.getByLabel("From second").fill("2");
      return () => page.keyboard.press("Enter");
    },
    zooming: () => () => page.mouse.dblclick(x + 5, y + 90),
    inverting: () => () => page.getByLabel("Invert").check(),
  };
  for (const [name, prepare] of Object.entries(actions)) {
    say(name, await measureIn(page, await prepare()));
  }

  await compare({
    name: `Opening the page, 1,000,000 samples in about ${stacks} stacks`,
    ours: openOurs,
    peer: openSpeedscope,
    peerName: "speedscope",
    targets: { cpu: 1, wall: 1 },
    runs: 3,
  });
}

export default async function (bench) {
  const { place, recordMillion } = await callTreeIn(bench.scratch);
  for (const [paths, stacks] of [[200, "11,000"], [20_000, "270,000"]]) {
    await recordMillion("perf.data", "./framed", paths, "-g");
    await measurePage(bench, place, stacks);
  }
}
