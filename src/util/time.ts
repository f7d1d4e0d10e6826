/** Milliseconds since 1970. */
export type Time = number;

const RFC_3339 = /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[-+]\d\d:\d\d)$/;

/** Date.parse alone finds a date in almost any text. */
export function parseTime(text: string): Time | undefined {
  const time = RFC_3339.test(text) ? Date.parse(text) : NaN;
  return Number.isNaN(time) ? undefined : time;
}

/** Also takes the spelling that YAML libraries give a time when they save it again. */
export function parseSavedTime(text: string): Time | undefined {
  return (
    parseTime(text) ??
    parseTime(
      text.replace(
        /^(\S{10})[T ]([\d:.]+) ?(\S*)$/,
        (_, day: string, clock: string, zone: string) =>
          `${day}T${clock}${zone.replace(/^([-+]\d\d)(\d\d)$/, "$1:$2") || "Z"}`,
      ),
    )
  );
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
