import { isRecord } from "../../resources/shapes/shape.ts";
import { SyntaxFault, YAMLParser } from "../../util/syntax.ts";
import { isBlankOrComment } from "./parse/text.ts";

// Saved objects are read leniently, with repairs. A manifest has to be read just as kubectl reads it, mistakes and all.

export interface ManifestDocument {
  readonly value: unknown;
  readonly line: number;
  /** Set if kubectl never sees this object, because no `---` stands between it and the one at that line. */
  readonly hiddenByLine?: number;
}

/** Consecutive lines of a file, with the number of the first. */
interface Passage {
  readonly lines: string[];
  readonly line: number;
}

const KEY = /^( *)(["']?)([\w./-]+)\2 *:(?:\s|$)/;

/** The documents of a YAML text whose first line has the number `firstLine`. */
export function yamlDocuments(text: string, firstLine: number): ManifestDocument[] {
  return splitAtSeparators(text, firstLine).flatMap(documentsIn);
}

/** Each passage starts with its first line of content. Passages without any content are left out. */
function splitAtSeparators(text: string, firstLine: number): Passage[] {
  const passages: Passage[] = [];
  let current: Passage | undefined;
  const lines = text.replace(/\r?\n$/, "").split(/\r?\n/);
  for (const [index, line] of lines.entries()) {
    if (line.startsWith("---")) {
      if (!isBlankOrComment(line.slice(3)))
        throw new SyntaxFault(`not valid YAML for kubectl at line ${firstLine + index}: only a comment may follow ---`);
      current = undefined;
    } else if (current) {
      current.lines.push(line);
    } else if (!isBlankOrComment(line)) {
      current = { lines: [line], line: firstLine + index };
      passages.push(current);
    }
  }
  return passages;
}

/** kubectl keeps the last value of a repeated key, so of several objects without a `---` it sees only the last. */
function documentsIn(passage: Passage): ManifestDocument[] {
  const value = parsed(passage, new YAMLParser("manifest"));
  const objects = joinedObjects(passage);
  const lastLine = objects.pop()?.line ?? passage.line;
  return [...objects.map((object) => ({ ...object, hiddenByLine: lastLine })), { value, line: lastLine }];
}

/** The objects that were written one after the other in a passage. Empty if no top-level key is repeated. */
function joinedObjects(passage: Passage): ManifestDocument[] {
  const parts = splitAtRepeatedKeys(passage);
  if (parts.length === 1) return [];
  // The parts share one parser, because a later one may use an anchor of an earlier one.
  const parser = new YAMLParser("manifest");
  return parts
    .map((part) => ({ value: parsed(part, parser), line: part.line }))
    .filter(({ value }) => isRecord(value) && "kind" in value && "metadata" in value);
}

function splitAtRepeatedKeys({ lines, line }: Passage): Passage[] {
  const topIndent = KEY.exec(lines[0] ?? "")?.[1];
  let current: Passage = { lines: [], line };
  const parts = [current];
  const seen = new Set<string>();
  for (const [index, text] of lines.entries()) {
    const [, indent, , key] = KEY.exec(text) ?? [];
    if (key !== undefined && indent === topIndent) {
      if (seen.has(key)) {
        current = { lines: [], line: line + index };
        parts.push(current);
        seen.clear();
      }
      seen.add(key);
    }
    current.lines.push(text);
  }
  return parts;
}

function parsed({ lines, line }: Passage, parser: YAMLParser): unknown {
  const [value = null, ...others] = parser.parsePiece(`${lines.join("\n")}\n`, (index) => line + index);
  if (others.some((other) => other !== null))
    throw new SyntaxFault(`YAML in which kubectl would ignore what follows the "..." below line ${line}`);
  return value;
}
