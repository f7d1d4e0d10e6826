import { SyntaxFault } from "../../../util/syntax.ts";

/** Where a text's documents begin, and what they are written in. */
export interface Format {
  readonly syntax: "json" | "yaml";
  readonly offset: number;
  readonly line: number;
}

const HOLDS_OBJECT = /\{\s*"(apiVersion|kind|items|metadata)"\s*:/;
const NOTICES = [
  // What kubectl writes to stderr, and the line with which its older releases end a dump.
  /^(?:warning|error|error from server(?: \(\w+\))?): |^[IWE]\d{4} \d\d:|^No resources found/i,
  /^(?:Unable to connect to the server|The connection to the server|Cluster info dumped to|To further debug) ?/,
  // What a shell adds.
  /^(?:nohup: |Script (?:started|done) on |(?:logout|exit)\s*$|kubectl |oc )/i,
];
const PROMPT = /^(?![\s"'{-])(?:(?!: |:$).)*?(?:[$#>%❯➜](?:\s|$)|>kubectl )/u;

/** A line that a terminal, kubectl's stderr or a chat's code fence put among the documents. */
export function isTerminalNoise(line: string): boolean {
  const start = line.slice(0, 300);
  if (HOLDS_OBJECT.test(line)) return false;
  return NOTICES.some((notice) => notice.test(start)) || PROMPT.test(start) || isCodeFence(start);
}

export function isBlankOrComment(line: string): boolean {
  return /^\s*(#|$)/.test(line);
}

export function isCodeFence(line: string): boolean {
  return /^(```|~~~)/.test(line);
}

export function textAfterFence(line: number): SyntaxFault {
  return new SyntaxFault(
    `followed by other text after its code fence, at line ${line}; keep only what is in the fence`,
  );
}

function leadingLines(start: string): string[] {
  const lines = start.replace(/^\ufeff/, "").split("\n", MAX_LEADING_LINES);
  const count = lines.findIndex((line) => !isBlankOrComment(line) && !isTerminalNoise(line));
  return count < 0 ? lines : lines.slice(0, count);
}

export function withoutLeadingNoise(start: string): string {
  const length = leadingLines(start).reduce((sum, line) => sum + line.length + 1, 0);
  return start.replace(/^\ufeff/, "").slice(length);
}

/** The lines of a terminal's own text that stand above the first document. */
export function leadingNoise(start: string): string[] {
  const lines = start.replace(/^\ufeff/, "").split("\n");
  const count = lines.findIndex((line) => !isTerminalNoise(line) && (JSON_START.test(line) || YAML_START.test(line)));
  return (count < 0 ? lines : lines.slice(0, count)).filter(isTerminalNoise);
}

/** Text in which no document starts. */
export class NoDocument extends SyntaxFault {}

/** A table or a description, as kubectl prints them for people. */
export class TextForPeople extends NoDocument {}

const JSON_START = /^\s*(?:\{|\[\s*(?:[{[\]"]|$))/;
const YAML_START = /^\s*(?:---|%YAML|-(?:\s|$)|["']?[a-z][\w./-]*["']?:(?:\s|$))/;
const MAX_LEADING_LINES = 50;

/** Finds the first document. It skips prompts and warnings above it, and other text too if `allowsProse` is set. */
export function formatOf(head: Buffer, allowsProse: boolean): Format {
  // Only the first bytes are checked, because the logs further on in a dump may hold null bytes.
  if (head.subarray(0, 100).includes(0)) throw new SyntaxFault("binary, not JSON or YAML");
  const bomLength = head.toString("hex", 0, 3) === "efbbbf" ? 3 : 0;
  let offset = bomLength;
  let proseLines = 0;
  for (const [index, raw] of head.toString("latin1", bomLength).split("\n").entries()) {
    const line = Buffer.from(raw, "latin1").toString();
    if (!isBlankOrComment(line) && !isTerminalNoise(line)) {
      if (JSON_START.test(line)) return { syntax: "json", offset, line: index + 1 };
      if (YAML_START.test(line)) return { syntax: "yaml", offset, line: index + 1 };
      if (/^\s*(NAMESPACE\s+)?(NAME|LAST SEEN)\s+[A-Z]/.test(line))
        throw new TextForPeople("a table, not JSON or YAML");
      if (/^Name:\s/.test(line)) throw new TextForPeople("the output of kubectl describe, not JSON or YAML");
      if (HOLDS_OBJECT.test(line))
        throw new NoDocument(`not valid JSON at line ${index + 1}: other text stands before it`);
      if (++proseLines > (allowsProse ? MAX_LEADING_LINES : 0)) break;
    }
    offset += raw.length + 1;
  }
  throw new NoDocument(/\S/.test(head.toString()) ? "text without any JSON or YAML document" : "empty");
}
