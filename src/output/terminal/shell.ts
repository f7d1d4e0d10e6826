import { quote } from "shlex";
import { printable, proseColumns, type Terminal } from "./text.ts";

function shellWords(words: readonly string[]): string[] {
  return words.map((word) => quote(printable(word)));
}

export function commandText(words: readonly string[]): string {
  return shellWords(words).join(" ");
}

/** A command that still runs when pasted, however it had to be broken. */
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
