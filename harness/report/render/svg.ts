import * as Plot from "@observablehq/plot";
import { parseHTML } from "linkedom";
import { max, min } from "simple-statistics";
import type { Chart, Point } from "../model.ts";

/** Narrow enough that its text is still readable when a phone shows all of it. */
const WIDTH = 440;
const ROW = 17;
const CHAR_WIDTH = 6.1;
const MAX_LABEL = 28;
const ACCENT = "#2f7ed8";
const FAILED = "#d9482b";

type Row = Point & { y: number };
type Drawn = Row & { value: number };

function clip(text: string, length: number): string {
  const clean = text.replace(/\p{Cc}/gu, " ");
  return clean.length > length ? `${clean.slice(0, length - 1)}…` : clean;
}

function layOut({ groups }: Chart): { headings: { title: string; y: number }[]; rows: Row[]; height: number } {
  const headings: { title: string; y: number }[] = [];
  const rows: Row[] = [];
  let y = 0;
  for (const { title, points } of groups) {
    if (title) headings.push({ title: clip(title, 64), y: y++ });
    for (const point of points) rows.push({ ...point, label: clip(point.label, MAX_LABEL), y: y++ });
    y += 0.4;
  }
  return { headings, rows, height: y };
}

function ratioAxis(drawn: Drawn[]): Plot.ScaleOptions {
  // One wild interval must not squeeze the others, so it is cut at the frame.
  const ends = drawn.flatMap(({ value, low, high }) => [
    Math.max(low ?? value, value / 2),
    Math.min(high ?? value, value * 2),
  ]);
  const domain = [Math.min(0.95, min(ends)) / 1.04, Math.max(1.05, max(ends)) * 1.04] as const;
  const span = domain[1] / domain[0];
  const steps =
    span > 8
      ? [0.01, 0.03, 0.1, 0.25, 0.5, 1, 2, 4, 8, 16, 50, 100]
      : span > 2.2
        ? [0.15, 0.25, 0.5, 0.7, 1, 1.5, 2, 3, 5, 7]
        : span > 1.35
          ? [0.5, 0.6, 0.7, 0.8, 0.9, 1, 1.2, 1.4, 1.6, 2]
          : [0.8, 0.85, 0.9, 0.95, 1, 1.05, 1.1, 1.15, 1.2];
  return {
    type: "log",
    domain,
    clamp: true,
    ticks: steps.filter((tick) => tick >= domain[0] && tick <= domain[1]),
    tickFormat: (tick: number) => `${tick}×`,
  };
}

function amountAxis(drawn: Drawn[]): Plot.ScaleOptions {
  return {
    domain: [0, max(drawn.map(({ value, high }) => Math.max(value, high ?? 0)))],
    clamp: true,
    ticks: 4,
    tickFormat: (tick: number) => (tick >= 1000 ? `${tick / 1000}k` : String(tick)),
  };
}

function valueMarks(chart: Chart, drawn: Drawn[]): Plot.Markish[] {
  const toned = (...tones: Point["tone"][]): Drawn[] => drawn.filter(({ tone }) => tones.includes(tone));
  const lines = Plot.ruleY(
    drawn.filter(({ low, high }) => typeof low === "number" && typeof high === "number"),
    { y: "y", x1: "low", x2: "high", strokeWidth: 1.2 },
  );
  if (chart.scale === "ratio") {
    const dot = { x: "value", y: "y", r: 3.6 };
    return [
      Plot.ruleX([1], { strokeOpacity: 0.7 }),
      lines,
      Plot.dot(toned("sound"), { ...dot, fill: ACCENT }),
      Plot.dot(toned("unsure"), { ...dot, stroke: "currentColor", strokeWidth: 1.2 }),
      Plot.dot(toned("floor"), {
        ...dot,
        fill: ACCENT,
        symbol: "triangle",
        rotate: ({ text }: Drawn) => (text.startsWith("≤") ? -90 : 90),
      }),
    ];
  }
  const bar = { x1: 0, x2: "value", y1: ({ y }: Drawn) => y - 0.36, y2: ({ y }: Drawn) => y + 0.36, fill: ACCENT };
  return [
    Plot.rect(toned("sound", "unsure"), { ...bar, fillOpacity: 0.75 }),
    Plot.rect(toned("floor"), { ...bar, fillOpacity: 0.15, stroke: ACCENT, strokeDasharray: "3 2" }),
    lines,
  ];
}

/** Drawn in `currentColor`, so that a page's dark mode and print styles apply. A standalone one brings its own paper and title. */
export function renderSvg(chart: Chart, isStandalone: boolean): string {
  const { headings, rows, height } = layOut(chart);
  const drawn = rows.filter((row): row is Drawn => row.value !== undefined);
  const widthOf = (texts: string[]): number => max(texts.map((text) => text.length)) * CHAR_WIDTH + 14;
  const marginLeft = widthOf(rows.map(({ label }) => label)) + 6;
  const marginTop = isStandalone ? 34 : 6;
  const { document } = parseHTML("<html></html>");
  const figure = { y: "y", frameAnchor: "right", dx: 8, textAnchor: "start" } as const;
  const svg = Plot.plot({
    document,
    className: "chart",
    width: WIDTH,
    height: Math.round(height * ROW) + marginTop + 38,
    marginTop,
    marginBottom: 38,
    marginLeft,
    marginRight: widthOf(rows.map(({ text }) => text)) + 8,
    style: { fontSize: "11px", ...(isStandalone ? { background: "#fff", color: "#1c2128" } : {}) },
    x: {
      ...(chart.scale === "ratio" ? ratioAxis(drawn) : amountAxis(drawn)),
      grid: true,
      label: chart.axis,
      labelAnchor: "center",
      labelArrow: "none",
    },
    y: { axis: null, domain: [height - 0.6, -0.6] },
    marks: [
      ...valueMarks(chart, drawn),
      isStandalone
        ? Plot.text([clip(chart.title, 56)], {
            frameAnchor: "top-left",
            dx: 4 - marginLeft,
            dy: -26,
            fontSize: 13,
            fontWeight: 700,
          })
        : null,
      Plot.text(headings, { y: "y", text: "title", frameAnchor: "left", dx: 4 - marginLeft, fontWeight: 700 }),
      Plot.text(rows, { y: "y", text: "label", frameAnchor: "left", dx: -8, textAnchor: "end" }),
      Plot.text(
        rows.filter(({ tone }) => tone !== "failed"),
        { ...figure, text: "text" },
      ),
      Plot.text(
        rows.filter(({ tone }) => tone === "failed"),
        { ...figure, text: ({ text }: Row) => `✕ ${text}`, fill: FAILED, fontWeight: 700 },
      ),
    ],
  });
  svg.setAttribute("xmlns", "http://www.w3.org/2000/svg");
  svg.setAttribute("role", "img");
  // linkedom leaves < and & in attributes as they are, which XML does not allow.
  svg.setAttribute("aria-label", "\0");
  return svg.outerHTML
    .replace("\0", () => Bun.escapeHTML(clip(`${chart.title}. ${chart.howToRead}`, 400)))
    .replaceAll("&nbsp;", "&#160;");
}
