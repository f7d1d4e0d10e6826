import yaml from "js-yaml";

// What an unquoted YAML value means. YAML's versions disagree on that, so the answer depends on who wrote the text.

function scalarType(tag: string, matches: (text: string) => boolean, construct: (text: string) => unknown): yaml.Type {
  const textOf = (data: unknown): string => (typeof data === "string" ? data : "");
  return new yaml.Type(`tag:yaml.org,2002:${tag}`, {
    kind: "scalar",
    resolve: (data: unknown) => matches(textOf(data)),
    construct: (data: unknown) => construct(textOf(data)),
  });
}

function matching(pattern: RegExp): (text: string) => boolean {
  return (text) => pattern.test(text);
}

const COMMON_SCHEMA = yaml.FAILSAFE_SCHEMA.extend({
  implicit: [
    scalarType("null", matching(/^(|~|null|Null|NULL)$/), () => null),
    scalarType("merge", matching(/^<<$/), String),
  ],
  // As kubectl does, it decodes !!binary, which Python writes for bytes, and looks past every tag that it does not know.
  explicit: [
    scalarType("binary", matching(/^[\w+/=\s]*$/), (text) => Buffer.from(text, "base64").toString()),
    ...(["scalar", "sequence", "mapping"] as const).map((kind) => new yaml.Type("", { kind, multi: true })),
  ],
});

/**
 * For what programs have saved. The only numbers in API objects are plain integers, so everything else that a writer
 * left unquoted, such as a time or `1e7`, stays text.
 */
export const SAVED_SCHEMA = COMMON_SCHEMA.extend({
  implicit: [
    scalarType("bool", matching(/^(true|True|TRUE|false|False|FALSE)$/), (text) => /^t/i.test(text)),
    scalarType("int", matching(/^(0|-?[1-9]\d{0,14})$/), Number),
  ],
});

const TRUE_WORDS = /^(y|Y|yes|Yes|YES|on|On|ON|true|True|TRUE)$/;
const FALSE_WORDS = /^(n|N|no|No|NO|off|Off|OFF|false|False|FALSE)$/;
const INTEGER_WITH_BASE = /^[-+]?0(x[\da-f]+|o?[0-7]+|b[01]+)$/i;
const DECIMAL = /^[-+]?(\.\d+|\d+(\.\d*)?)(e[-+]?\d+)?$/i;
const NOT_FINITE = /^([-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN))$/;

/** The number that kubectl takes a value for, if any. A leading zero means octal, and underscores only group digits. */
function manifestNumber(text: string): number | undefined {
  if (NOT_FINITE.test(text)) return NaN;
  const digits = /^[-+\d]/.test(text) ? text.replaceAll("_", "") : text;
  if (INTEGER_WITH_BASE.test(digits)) {
    const magnitude = Number(digits.replace(/^[-+]/, "").replace(/^0(?=\d)/, "0o"));
    return digits.startsWith("-") ? -magnitude : magnitude;
  }
  // A value that is too large for a float, such as the commit hash 12e4567, stays text.
  return DECIMAL.test(digits) && Number.isFinite(Number(digits)) ? Number(digits) : undefined;
}

/** For what people write for kubectl. It reads YAML 1.1, in which `yes` is a boolean and `1.0` and `0x50` are numbers. */
export const MANIFEST_SCHEMA = COMMON_SCHEMA.extend({
  implicit: [
    scalarType("bool", (text) => TRUE_WORDS.test(text) || FALSE_WORDS.test(text), matching(TRUE_WORDS)),
    ...["int", "float"].map((tag) => scalarType(tag, (text) => manifestNumber(text) !== undefined, manifestNumber)),
  ],
});
