import bytes from "bytes";
import ms from "ms";
import { z } from "zod";

/** Schemas that read a number from text as people type it, and say what is allowed when they cannot. */
function quantity(
  read: (text: string) => number | null | undefined,
  min: number,
  max: number,
  allowed: string,
): z.ZodType<number, string> {
  return z.string(`must be ${allowed}`).transform((text, context) => {
    const value = text.trim() === "" ? null : read(text.trim());
    if (typeof value === "number" && value >= min && value <= max) return value;
    context.addIssue({ code: "custom", message: `must be ${allowed}, not "${text}"` });
    return z.NEVER;
  });
}

export function wholeNumber(min: number, max: number): z.ZodType<number, string> {
  return quantity(
    (text) => (/^\d+$/.test(text) ? Number(text) : null),
    min,
    max,
    `a whole number from ${min} to ${max}`,
  );
}

/** A unit is required: a bare 10 would be seconds to the user and milliseconds to `ms`. */
export function duration(minMs: number, maxMs: number): z.ZodType<number, string> {
  const read = (text: string): number | null =>
    text === "0" || /[a-z]$/i.test(text) ? ms(text as ms.StringValue) : null;
  return quantity(read, minMs, maxMs, `a time with its unit, such as 4s, from ${ms(minMs)} to ${ms(maxMs)}`);
}

/** The sign is required: a bare 0.05 could be 5% or 0.05%. */
export function percentage(maxPercent: number): z.ZodType<number, string> {
  const read = (text: string): number | null => (/^\d*\.?\d+ ?%$/.test(text) ? Number.parseFloat(text) / 100 : null);
  return quantity(read, 0, maxPercent / 100, `a percentage with its sign, such as 5%, up to ${maxPercent}%`);
}

export function size(minBytes: number, maxBytes: number): z.ZodType<number, string> {
  const read = (text: string): number | null => {
    const [, amount, unit = ""] = /^(\d*\.?\d+) ?([kmg])?i?b?$/i.exec(text) ?? [];
    return amount ? bytes.parse(`${Number(amount)}${unit}b`) : null;
  };
  return quantity(
    read,
    minBytes,
    maxBytes,
    `a size such as 907, 16k or 1m, from ${bytes(minBytes)} to ${bytes(maxBytes)}`,
  );
}
