import picocolors from "picocolors";
import wrapAnsi from "wrap-ansi";
import { printable } from "./escape.ts";

export interface Terminal {
  /** The width is absent when the output goes to a pipe or a file. */
  readonly columns?: number;
  readonly hasColor: boolean;
}

const PIPE_COLUMNS = 80;
const MAX_PROSE_COLUMNS = 110;
const MIN_TEXT_COLUMNS = 20;

/** The width at which sentences are wrapped. It is limited, because very long lines are hard to read. */
export function proseColumns({ columns = PIPE_COLUMNS }: Terminal): number {
  return Math.min(columns, MAX_PROSE_COLUMNS);
}

/**
 * Escapes text and wraps it. Lines break only at spaces, so an address is never split.
 * The first line starts with `prefix`, and the others are indented by `indent` spaces.
 */
export function paragraph(text: string, terminal: Terminal, prefix = "", indent = prefix.length): string[] {
  const width = Math.max(MIN_TEXT_COLUMNS, proseColumns(terminal) - Math.max(indent, prefix.length));
  // wrap-ansi measures the whole line again for each space. A run that fills a line ends it, however long it is.
  const escaped = printable(text).replace(/ +/g, (spaces) => spaces.slice(0, width));
  const lines = wrapAnsi(escaped, width, { hard: false }).split("\n");
  return lines.filter(Boolean).map((line, index) => (index === 0 ? prefix : " ".repeat(indent)) + line);
}

/** Starts each sentence on a line of its own, and indents the lines on which it continues. */
export function sentenceList(sentences: readonly string[], terminal: Terminal): string[] {
  return sentences.flatMap((sentence) => paragraph(sentence, terminal, "", 2));
}

/** Puts a heading above lines, such as the contexts that they belong to. Without lines there is no heading either. */
export function titledBlock(title: string, lines: readonly string[], terminal: Terminal): string[] {
  const { bold } = picocolors.createColors(terminal.hasColor);
  return lines.length === 0 ? [] : [bold(`== ${printable(title)} ==`), ...lines];
}

/** Joins blocks of lines, with an empty line between them. Empty blocks are left out. */
export function sections(blocks: readonly string[][]): string {
  const filled = blocks.filter((lines) => lines.length > 0);
  return `${filled.map((lines) => lines.join("\n")).join("\n\n")}\n`;
}
