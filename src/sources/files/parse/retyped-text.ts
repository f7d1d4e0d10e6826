import { countLines, SyntaxFault } from "../../../util/syntax.ts";

/** What mail, chat and word processors do to text that passes through them, with the sign of each at a line's start. */
const CHANGES: readonly (readonly [sign: RegExp, what: string])[] = [
  [/^[> ]*> *(["“]?(apiVersion|kind|items|metadata)["”]?:|[{[] *\r?$)/m, 'quoted with "> ", as in an email'],
  [/^ *[\u00a0\u2000-\u200b\u202f\u3000]\s*\S/m, "indented with no-break spaces, as text copied from a web page is"],
  [/^[ \t{[]*[“”]\w+[“”] ?:/m, "written with curly quotes, as a word processor leaves them"],
  [/^ *[–—•] +\S/m, 'written with "–" or "•" for "-", as a word processor leaves lists'],
  [/^ *1[\t |:]+(apiVersion:|kind:|\{).*\n *2[\t |:]/m, "copied together with its line numbers"],
];

/** A parser's own message would point to a symptom. If the text shows a known change, the error names that instead. */
export function withLikelyCause(error: Error, start: string): Error {
  for (const [sign, what] of CHANGES) {
    const match = sign.exec(start);
    if (match) return new SyntaxFault(`${what} (from line ${countLines(start.slice(0, match.index)) + 1})`);
  }
  return error;
}
