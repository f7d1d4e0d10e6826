/** Milliseconds since 1970. */
export type Time = number;

/** The longest that a timer can wait. */
export const MAX_TIMEOUT_MS = 2 ** 31 - 1;

export const RFC_3339 = /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[-+]\d\d:\d\d)$/;

/** Reads an RFC 3339 time. The pattern is checked first, because Date.parse finds a date in almost any text. */
export function parseTime(text: string): Time | undefined {
  const time = RFC_3339.test(text) ? Date.parse(text) : NaN;
  return Number.isNaN(time) ? undefined : time;
}

/** Also reads a time as YAML libraries rewrite it: with a space for the `T`, and with a zone like `+0000` or none. */
export function parseSavedTime(text: string): Time | undefined {
  return parseTime(text) ?? parseTime(toRFC3339(text));
}

function toRFC3339(text: string): string {
  const match = /^(\S{10})[T ]([\d:.]+) ?(\S*)$/.exec(text);
  if (!match) return text;
  const [, day = "", clock = "", zone = ""] = match;
  const offset = zone.replace(/^([-+]\d\d)(\d\d)$/, "$1:$2");
  return `${day}T${clock}${offset || "Z"}`;
}

export function latest(...times: (Time | undefined)[]): Time | undefined {
  const known = times.filter((time) => time !== undefined);
  return known.length > 0 ? Math.max(...known) : undefined;
}

/** An unknown time counts as long ago. */
export function earliest(times: readonly (Time | undefined)[]): Time {
  return times.reduce<Time>((oldest, time) => Math.min(oldest, time ?? -Infinity), Infinity);
}

export function formatTime(time: Time): string {
  return new Date(time).toISOString().replace(".000Z", "Z");
}
