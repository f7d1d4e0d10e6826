import { quote } from "shlex";
import { printable } from "./escape.ts";
import { proseColumns, type Terminal } from "./text.ts";

function shellWords(words: readonly string[]): string[] {
  return words.map((word) => quote(printable(word)));
}

/** Writes a command on one line, quoted for a POSIX shell. */
export function commandText(words: readonly string[]): string {
  return shellWords(words).join(" ");
}

/** Wraps a command with backslashes at the ends of its lines, so that it still runs when it is pasted. */
export function commandLines(words: readonly string[], terminal: Terminal, indent: string): string[] {
  const [program = "", ...rest] = shellWords(words);
  const lines: string[] = [];
  let line = indent + program;
  for (const word of rest) {
    if (`${line} ${word} \\`.length <= proseColumns(terminal)) line += ` ${word}`;
    else {
      lines.push(`${line} \\`);
      line = `${indent}  ${word}`;
    }
  }
  return [...lines, line];
}
