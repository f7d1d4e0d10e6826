import { SyntaxFault } from "../../../util/syntax.ts";

/** Where a text's documents begin, and what they are written in. */
export interface Format {
  readonly syntax: "json" | "yaml";
  readonly offset: number;
  readonly line: number;
}

const HOLDS_OBJECT = /\{\s*"(apiVersion|kind|items|metadata)"\s*:/;
const NOTICE =
  /^(?:(?:warning|error|error from server \(\w+\)|nohup): |[IWE]\d{4} \d\d:|No resources found|Script (?:started|done) on |(?:logout|exit)\s*$)/i;
const PROMPT = /^(?![\s"'{-])(?:(?!: |:$).)*?(?:[$#>%❯➜](?:\s|$)|>kubectl )/u;

/** A line that a terminal, kubectl's stderr or a chat's code fence put among the documents. */
export function isTerminalNoise(line: string): boolean {
  const start = line.slice(0, 300);
  if (HOLDS_OBJECT.test(line)) return false;
  return NOTICE.test(start) || PROMPT.test(start) || /^(kubectl |oc |```)/.test(start);
}

const JSON_START = /^\s*(?:\{|\[\s*(?:[{[\]"]|$))/;
const YAML_START = /^\s*(?:---|%YAML|-(?:\s|$)|["']?[a-z][\w./-]*["']?:(?:\s|$))/;
const MAX_LEADING_LINES = 50;

/** Finds the first document. It skips prompts and warnings above it, and other text too if `allowsProse` is set. */
export function formatOf(head: Buffer, allowsProse: boolean): Format {
  if (head.toString("latin1", 0, 4) === "PK\x03\x04")
    throw new SyntaxFault("a zip archive, which has to be unpacked first");
  // Only the first bytes are checked, because the logs further on in a dump may hold null bytes.
  if (head.subarray(0, 100).includes(0)) throw new SyntaxFault("binary, not JSON or YAML");
  const bomLength = head.toString("hex", 0, 3) === "efbbbf" ? 3 : 0;
  let offset = bomLength;
  let proseLines = 0;
  for (const [index, raw] of head.toString("latin1", bomLength).split("\n").entries()) {
    const line = Buffer.from(raw, "latin1").toString();
    if (!/^\s*(#|$)/.test(line) && !isTerminalNoise(line)) {
      if (JSON_START.test(line)) return { syntax: "json", offset, line: index + 1 };
      if (YAML_START.test(line)) return { syntax: "yaml", offset, line: index + 1 };
      if (/^\s*(NAMESPACE\s+)?(NAME|LAST SEEN)\s+[A-Z]/.test(line)) throw new SyntaxFault("a table, not JSON or YAML");
      if (/^Name:\s/.test(line)) throw new SyntaxFault("the output of kubectl describe, not JSON or YAML");
      if (HOLDS_OBJECT.test(line))
        throw new SyntaxFault(`not valid JSON at line ${index + 1}: other text stands before it`);
      if (++proseLines > (allowsProse ? MAX_LEADING_LINES : 0)) break;
    }
    offset += raw.length + 1;
  }
  throw new SyntaxFault(/\S/.test(head.toString()) ? "text without any JSON or YAML document" : "empty");
}
