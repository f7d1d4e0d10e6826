import { isRecord } from "../../../resources/shapes/shape.ts";

/** These are compared with each other, so they match whether or not every object is converted. */
const LEFT_AS_THEY_ARE = new Set(["labels", "selector"]);

/** Rancher's bundles have the text "null" wherever the object had null or empty text. This undoes that. */
export function withRealNulls(raw: Record<string, unknown>): Record<string, unknown> {
  const entries = Object.entries(raw).map(([key, value]) => {
    if (LEFT_AS_THEY_ARE.has(key) && isRecord(value)) return [key, value] as const;
    return [key, value === "null" ? null : converted(value)] as const;
  });
  return Object.fromEntries(entries);
}

function converted(value: unknown): unknown {
  if (Array.isArray(value)) return value.map((item) => (item === "null" ? "" : converted(item)));
  return isRecord(value) ? withRealNulls(value) : value;
}
