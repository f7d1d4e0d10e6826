import wrapAnsi from "wrap-ansi";

export interface Terminal {
  /** Absent when the output goes to a pipe or file. */
  readonly columns?: number;
  readonly hasColor: boolean;
}

const PIPE_COLUMNS = 80;
const MAX_PROSE_COLUMNS = 110;

/** Controls, format characters such as direction overrides, line separators and lone surrogates. */
const UNPRINTABLE = /[\p{Cc}\p{Cf}\p{Zl}\p{Zp}\p{Cs}]/gu;

export function escapeUnits(character: string): string {
  return character.replace(/[^]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

/** Keeps text from the cluster from moving the cursor or faking a line. */
export function printable(text: string): string {
  return text.replace(UNPRINTABLE, escapeUnits);
}

export function proseColumns({ columns = PIPE_COLUMNS }: Terminal): number {
  return Math.min(columns, MAX_PROSE_COLUMNS);
}

/** Wraps at spaces only, so never inside an address. The lead starts the first line, and the others hang. */
export function paragraph(text: string, terminal: Terminal, lead = "", hang = lead.length): string[] {
  const width = Math.max(20, proseColumns(terminal) - Math.max(hang, lead.length));
  const lines = wrapAnsi(printable(text), width, { hard: false }).split("\n");
  return lines.filter(Boolean).map((line, index) => (index === 0 ? lead : " ".repeat(hang)) + line);
}

/** Longer than any name or address, so only garbage is shortened. */
const MAX_CELL_LENGTH = 330;

/** Names and addresses are ASCII, so anything else is worth seeing for what it is. */
export function ascii(text: string): string {
  const escaped = text.replace(/[^ -~]/g, escapeUnits);
  return escaped.length > MAX_CELL_LENGTH ? `${escaped.slice(0, MAX_CELL_LENGTH)}...` : escaped;
}

/** Joins blocks of lines, with an empty line between them. */
export function sections(blocks: readonly string[][]): string {
  const filled = blocks.filter((lines) => lines.length > 0);
  return `${filled.map((lines) => lines.join("\n")).join("\n\n")}\n`;
}
