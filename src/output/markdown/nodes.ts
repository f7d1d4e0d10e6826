// Markdown is built as a syntax tree, and the library that writes the tree escapes it. Only this file makes nodes out of
// text, so nothing from a cluster can become markup.
import type { BlockContent, Heading, ListItem, Paragraph, PhrasingContent, TableCell, TableRow } from "mdast";
import { gfmTableToMarkdown } from "mdast-util-gfm-table";
import { toMarkdown } from "mdast-util-to-markdown";
import { shortened } from "../../util/words.ts";
import { MAX_VALUE_LENGTH, printable, unicodeEscape } from "../terminal/escape.ts";
import { commandText } from "../terminal/shell.ts";

export type Block = BlockContent;
export type Inline = readonly PhrasingContent[];

/**
 * An issue tracker acts on text even where it is escaped: it notifies `@name`, links `#1` and addresses of web pages, runs
 * `/close`, and makes an emoji of the `:100:` in an IPv6 address. It leaves only code alone, so any word that is not of
 * this harmless form becomes code.
 */
const PLAIN_WORD = /^(?!.*www\b)(?:[a-z\d][a-z\d.,'"=/-]*)?$/i;
/** The punctuation around a word stays outside its code. */
const WORD_IN_PUNCTUATION = /^([("]*)(.*?)([)".,;]*:?)$/s;

/** A paragraph or an argument gets this long only if it holds garbage of many short words. */
const MAX_TEXT_LENGTH = 4000;

/** A tracker limits the size of a comment, and the time to escape a word grows faster than its length. */
function abridged(text: string): string {
  const ofShortWords = text.replace(/\S+|\s+/g, (run) => shortened(run, MAX_VALUE_LENGTH));
  return shortened(ofShortWords, MAX_TEXT_LENGTH);
}

export function markdown(blocks: readonly Block[]): string {
  const tables = gfmTableToMarkdown({ tablePipeAlign: false });
  return toMarkdown({ type: "root", children: [...blocks] }, { bullet: "-", extensions: [tables] });
}

export function code(value: string): PhrasingContent {
  const shown = printable(shortened(value, MAX_VALUE_LENGTH));
  // In a table, a backslash before a bar would undo the bar's escape, and so end the cell.
  return { type: "inlineCode", value: shown.replace(/(?<=\\)\|/g, unicodeEscape) };
}

export function codeList(values: readonly string[]): Inline {
  if (values.length === 0) return prose("none");
  return values.flatMap((value, index) => [...(index > 0 ? prose(", ") : []), code(value || '""')]);
}

export function prose(text: string): Inline {
  const nodes: PhrasingContent[] = [];
  let plain = "";
  for (const piece of printable(abridged(text)).split(/(\s+)/)) {
    const [, opening = "", word = "", closing = ""] = WORD_IN_PUNCTUATION.exec(piece) ?? [];
    if (piece.trim() === "" || PLAIN_WORD.test(word)) plain += piece;
    else {
      nodes.push({ type: "text", value: plain + opening }, code(word));
      plain = closing;
    }
  }
  return [...nodes, { type: "text", value: plain }];
}

export function strong(text: string): PhrasingContent {
  return { type: "strong", children: [...prose(text)] };
}

function inline(content: string | Inline): PhrasingContent[] {
  return [...(typeof content === "string" ? prose(content) : content)];
}

export function paragraph(content: string | Inline): Paragraph {
  return { type: "paragraph", children: inline(content) };
}

export function heading(depth: Heading["depth"], content: string | Inline): Block {
  return { type: "heading", depth, children: inline(content) };
}

/** A heading and what belongs under it, or nothing if that is empty. */
export function section(depth: Heading["depth"], title: string, blocks: readonly Block[]): Block[] {
  return blocks.length > 0 ? [heading(depth, title), ...blocks] : [];
}

/** Each item is a sentence, or the blocks of that item. */
export function bullets(items: readonly (string | readonly Block[])[]): Block[] {
  const children = items.map((item): ListItem => ({
    type: "listItem",
    spread: false,
    children: typeof item === "string" ? [paragraph(item)] : [...item],
  }));
  return items.length > 0 ? [{ type: "list", spread: false, children }] : [];
}

export function table(header: readonly string[], rows: readonly (readonly (string | Inline)[])[]): Block[] {
  const cell = (content: string | Inline): TableCell => ({ type: "tableCell", children: inline(content) });
  const children = [header, ...rows].map((cells): TableRow => ({ type: "tableRow", children: cells.map(cell) }));
  return rows.length > 0 ? [{ type: "table", children }] : [];
}

export function commandBlock(commands: readonly (readonly string[])[]): Block[] {
  const lines = commands.map((words) => commandText(words.map((word) => shortened(word, MAX_TEXT_LENGTH))));
  return lines.length > 0 ? [{ type: "code", lang: "sh", value: lines.join("\n") }] : [];
}

export function yamlBlock(text: string | undefined): Block[] {
  return text === undefined ? [] : [{ type: "code", lang: "yaml", value: text.trimEnd() }];
}
