import { afterAll, beforeAll, describe, expect, test } from "bun:test";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { chromium } from "playwright-core";
import { CAPPED, fakeRun, seeded } from "../../test/runs.ts";
import { chromiumPath } from "../../test/setup.ts";
import { folder } from "../../test/support.ts";
import { summarise } from "../analyse/summary.ts";
import { matrixLayout } from "../plan/matrix.ts";
import { parseApp, parseRuntimeChoice } from "../plan/setups.ts";
import { reportOf } from "./content/index.ts";
import { renderTerminal } from "./render/terminal.ts";
import { writeReports } from "./write.ts";

const NAME = "=cmd|<script>alert(1)</script> $(id) & *b*";
const { normal } = seeded(9);
const summary = summarise(
  fakeRun({
    command: "all",
    layout: matrixLayout({
      apps: ["express5", "hono"].map((app) => [parseApp(app)]),
      runtimes: ["22", "24", "bun"].map(parseRuntimeChoice),
      workloads: [{ name: NAME, kind: "json", description: "GET /json", bodyBytes: 0 }],
    }),
    sample: ({ setup }) =>
      setup === "hono:bun" ? { rps: 60000, usage: CAPPED } : { rps: 10000 * Math.exp(0.1 * normal()) },
    records: [
      {
        type: "failure",
        setup: "express5:bun",
        workload: NAME,
        phase: "load",
        code: "exited",
        reason: "It died.\n```\n</pre><img src=x>\u001b[2J",
      },
    ],
  }),
);
const out = folder();
writeReports(out, summary, reportOf(summary));
const read = (name) => readFileSync(join(out, name), "utf8");

test("a hostile name stays text in Markdown, CSV and the terminal", () => {
  const rendered = Bun.markdown.html(read("report.md"));
  expect(rendered).toContain("=cmd|&lt;script&gt;alert(1)&lt;/script&gt; $(id) &amp; *b*");
  expect(rendered).not.toMatch(/<script|<img|<em>/);
  expect(read("results.csv")).toContain(`,'${NAME},`);
  expect(renderTerminal(reportOf(summary))).not.toContain("\u001b");
});

test("a failed cell has no number in the CSV, and a floor is marked in the terminal", () => {
  expect(read("results.csv")).toMatch(/express5,bun,1\.0\.0,[^,]+,failed,"[^"]+",oha,{15}/);
  expect(renderTerminal(reportOf(summary))).toContain("≥ 60,000");
});

describe("in Chromium", () => {
  let browser = null;
  beforeAll(async () => {
    const args = [
      "--disable-gpu",
      "--disable-quic",
      "--disable-background-networking",
      "--disable-component-update",
      "--disable-sync",
    ];
    browser = await chromium.launch({ executablePath: chromiumPath(), args });
  }, 120_000);
  afterAll(() => browser.close(), 60_000);

  async function open(file, options = {}) {
    const page = await browser.newPage(options);
    const requests = [];
    page.on("request", (request) => requests.push(request.url()));
    await page.goto(`file://${join(out, file)}`);
    return { page, requests };
  }

  test("the page is one file, in the promised order, with names as text", async () => {
    const { page, requests } = await open("report.html");
    expect(requests.length).toBe(1);
    expect(await page.locator("h2").allTextContents()).toEqual([
      "Charts",
      "Tables",
      "Notes",
      "Raw figures",
      "Method",
      "Machine and versions",
      "To repeat this run",
    ]);
    expect(await page.locator("script, img").count()).toBe(0);
    expect(await page.locator("figcaption h3").first().textContent()).toBe(`Speed-up by runtime: ${NAME}`);
  });

  test("failed, unsure and capped cells differ from sound ones without colour", async () => {
    const { page } = await open("report.html");
    const look = (selector) =>
      page
        .locator(selector)
        .first()
        .evaluate((element) =>
          ["fontWeight", "fontStyle", "textDecorationLine"].map((key) => getComputedStyle(element)[key]).join(),
        );
    expect(new Set(await Promise.all(["td", ".failed", ".unsure", ".floor"].map(look))).size).toBe(4);
  });

  test("it fits a phone, is dark in dark mode, and prints on white", async () => {
    const { page } = await open("report.html", { viewport: { width: 360, height: 700 }, colorScheme: "dark" });
    const paper = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(360);
    expect(await paper()).toBe("rgb(13, 17, 23)");
    await page.emulateMedia({ media: "print" });
    expect(await paper()).toBe("rgb(255, 255, 255)");
  });

  test("each chart is an SVG file of its own", async () => {
    const files = readdirSync(join(out, "charts"));
    expect(files.length).toBe(5);
    for (const file of files) {
      const { page } = await open(join("charts", file));
      expect(
        await page.evaluate(() => [
          document.documentElement.localName,
          document.querySelectorAll("parsererror, script").length,
        ]),
      ).toEqual(["svg", 0]);
    }
  });
});
