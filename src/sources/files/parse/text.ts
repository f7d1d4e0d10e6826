import { stripVTControlCharacters } from "node:util";
import { LOG_END_BYTES } from "../../../resources/core/dns-loop.ts";
import type { Named } from "../../../resources/reference.ts";
import { countLines, decodeText, encodingOf, SyntaxFault } from "../../../util/syntax.ts";
import type { Bytes, Peeked } from "../unpack/bytes.ts";

/** A file's text as UTF-8, without a terminal's colour codes. Its start can be looked at before it is read. */
export interface Text {
  readonly start: string;
  readonly bytes: Bytes;
}

const ESCAPE = "\x1b";
const MAX_CODE_LENGTH = 64;

/** Plain UTF-8 stays bytes until each object is parsed, because decoding it here would make a run a third slower. */
export function asText({ head, bytes }: Peeked): Text {
  const encoding = encodingOf(head);
  const start = decodeText(head);
  if (encoding === "utf-8" && !start.includes(ESCAPE)) return { start, bytes };
  return { start: stripVTControlCharacters(start), bytes: asPlainUTF8(bytes, encoding) };
}

async function* asPlainUTF8(bytes: Bytes, encoding: string): Bytes {
  const decoder = new TextDecoder(encoding);
  let rest = "";
  for await (const piece of bytes) {
    const text = rest + decoder.decode(piece, { stream: true });
    // A colour code may lie across two pieces.
    const held = text.indexOf(ESCAPE, text.length - MAX_CODE_LENGTH);
    rest = held < 0 ? "" : text.slice(held);
    yield Buffer.from(stripVTControlCharacters(text.slice(0, text.length - rest.length)));
  }
  yield Buffer.from(stripVTControlCharacters(rest));
}

/** The rest of the line names a container and its pod or, in very old dumps, only a pod. */
const START = Buffer.from("\n==== START logs for ");
/** Longer than a marker with the longest names. */
const MAX_MARKER_BYTES = 512;

/** Raised after all the text outside the logs has been handed over. */
export class EndsWithinLog extends SyntaxFault {}

export interface LogListener {
  /** Gets the last bytes of each log. */
  readonly onLogEnd?: (pod: Named, end: Buffer) => void;
  /** If the text ends with a whole log, this gets the name of its pod. */
  readonly onLastLog?: (podName: string) => void;
}

/** Blanks the logs that `kubectl cluster-info dump` prints between its lists. Line numbers stay the same. */
export async function* withoutLogs(bytes: Bytes, { onLogEnd, onLastLog }: LogListener = {}): Bytes {
  let podOfLastLog: string | undefined;
  let rest: Buffer = Buffer.alloc(0);
  let endMarker: Buffer | undefined;
  const take = (length: number): Buffer => {
    const taken = rest.subarray(0, Math.max(0, length));
    rest = rest.subarray(taken.length);
    if (podOfLastLog !== undefined && !endMarker && taken.toString("latin1").trim() !== "") podOfLastLog = undefined;
    return endMarker ? Buffer.alloc(countLines(taken), "\n") : taken;
  };
  for await (const piece of bytes) {
    rest = Buffer.concat([rest, piece]);
    for (;;) {
      const at = rest.indexOf(endMarker ?? START);
      if (at < 0) break;
      if (endMarker) {
        const [, namespace, name] = /([^\s/]*)\/([^\s/]+) =+$/.exec(endMarker.toString("latin1")) ?? [];
        if (name !== undefined) onLogEnd?.({ namespace, name }, rest.subarray(Math.max(0, at - LOG_END_BYTES), at));
        // A log that lacks its last newline puts this marker in mid-line.
        yield take(at + endMarker.length);
        podOfLastLog = name;
        endMarker = undefined;
        continue;
      }
      const lineEnd = rest.indexOf("\n", at + 1);
      if (lineEnd < 0) break;
      endMarker = Buffer.from(
        rest
          .toString("latin1", at + 1, lineEnd)
          .trimEnd()
          .replace("START", "END"),
        "latin1",
      );
      yield rest.subarray(0, at + 1);
      rest = rest.subarray(lineEnd);
    }
    // A marker may lie across two pieces, and so may the end of a log.
    yield take(rest.length - MAX_MARKER_BYTES - (endMarker ? LOG_END_BYTES : 0));
  }
  const logStart = endMarker ? 0 : rest.indexOf(START);
  yield logStart < 0 ? rest : rest.subarray(0, logStart);
  if (logStart >= 0)
    throw new EndsWithinLog("cut off within a container's log, so any later namespaces are not checked");
  if (podOfLastLog !== undefined && rest.toString("latin1").trim() === "") onLastLog?.(podOfLastLog);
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

const MAX_LEADING_LINES = 50;

export function withoutLeadingNoise(start: string): string {
  const lines = start.split("\n", MAX_LEADING_LINES);
  const first = lines.findIndex((line) => !isBlankOrComment(line) && !isTerminalNoise(line));
  return first < 0 ? "" : lines.slice(first).join("\n");
}

/** Where a text's documents begin, and what they are written in. */
export interface Format {
  readonly syntax: "json" | "yaml";
  readonly line: number;
}

/** Text in which no document starts. */
export class NoDocument extends SyntaxFault {}

/** A table or a description, as kubectl prints them for people. */
export class TextForPeople extends NoDocument {}

const JSON_START = /^\s*(?:\{|\[\s*(?:[{[\]"]|$))/;
const YAML_START = /^\s*(?:---|%YAML|-(?:\s|$)|["']?(?:[a-z][\w./-]*|Items)["']?:(?:\s|$))/;

/** Finds the first document. It skips prompts and warnings above it, and other text too if `allowsProse` is set. */
export function formatOf(start: string, allowsProse: boolean, onNoise?: (line: string) => void): Format {
  // Only the first characters are checked, because the logs further on in a dump may hold null bytes.
  if (start.slice(0, 100).includes("\0")) throw new NoDocument("binary, not JSON or YAML");
  const lines = start.split("\n");
  let proseLines = 0;
  for (const [index, line] of lines.entries()) {
    if (isTerminalNoise(line)) onNoise?.(line);
    else if (!isBlankOrComment(line)) {
      if (JSON_START.test(line)) return { syntax: "json", line: index + 1 };
      if (YAML_START.test(line)) return { syntax: "yaml", line: index + 1 };
      if (/^\s*(NAMESPACE\s+)?(NAME|LAST SEEN)\s+[A-Z]/.test(line))
        throw new TextForPeople("a table, not JSON or YAML");
      if (/^Name:\s/.test(line)) throw new TextForPeople("the output of kubectl describe, not JSON or YAML");
      if (HOLDS_OBJECT.test(line)) throw new NoDocument(`not JSON or YAML at line ${index + 1}`);
      if (++proseLines > (allowsProse ? MAX_LEADING_LINES : 0)) break;
    }
  }
  const first = lines.findIndex((line) => !isBlankOrComment(line));
  throw new NoDocument(first < 0 ? "empty" : `not JSON or YAML at line ${first + 1}`);
}
