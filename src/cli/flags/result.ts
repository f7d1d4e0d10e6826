import { REPORT_FORMATS } from "../../output/formats/index.ts";
import { type Flag, flag, switchFlag } from "../args/flag.ts";
import { durationMs, moment, oneOf } from "../args/values.ts";

/** The formats of the commands that answer a question and give no report. */
const ANSWER_FORMATS = ["table", "wide", "json", "yaml"] as const;
export type AnswerFormat = (typeof ANSWER_FORMATS)[number];

export function isForPeople(format: AnswerFormat): boolean {
  return format === "table" || format === "wide";
}

const REPORT_FORMAT_NAMES = Object.keys(REPORT_FORMATS) as (keyof typeof REPORT_FORMATS)[];

export function outputFlag<const T extends string>(formats: readonly T[], defaultFormat: NoInfer<T>): Flag<T> {
  return flag({
    heading: "result",
    short: "o",
    placeholder: "FORMAT",
    describe: formats.map((name) => (name === defaultFormat ? `${name} (default)` : name)).join(", "),
    type: oneOf(formats),
    default: defaultFormat,
  });
}

export const answerOutput = outputFlag(ANSWER_FORMATS, "table");
export const answerOrMarkdownOutput = outputFlag([...ANSWER_FORMATS, "markdown"], "table");
export const answerOrHTMLOutput = outputFlag([...ANSWER_FORMATS, "html"], "table");
export const reportOutput = outputFlag(REPORT_FORMAT_NAMES, "table");

export const grace = flag({
  heading: "result",
  placeholder: "DURATION",
  describe: "How long a new state may settle, such as 30s or 0 (default 2m; 5m for nodes)",
  type: durationMs,
});

export const asOf = flag({
  heading: "result",
  placeholder: "TIME",
  describe: "Measure ages from this RFC 3339 time, or now",
  type: moment,
});

export const failOn = flag({
  heading: "result",
  placeholder: "LEVEL",
  describe: "Exit 1 from this severity up: error, warning (default), info or never",
  type: oneOf(["error", "warning", "info", "never"]),
  default: "warning",
});

export const allowPartial = switchFlag({
  heading: "result",
  describe: "Exit 0, not 3, when not all could be read or judged",
});
