import { StringDecoder } from "node:string_decoder";
import { SyntaxFault, YAMLParser } from "../../../util/syntax.ts";
import { checkObjectSize, type DocumentSink, type Splitter } from "./document-sink.ts";
import { isCodeFence, isTerminalNoise } from "./text.ts";

const DOCUMENT_START = /^(apiVersion|kind|items|metadata):/;

/** Lines that are being gathered, with their numbers. */
class Lines {
  readonly texts: string[] = [];
  readonly numbers: number[] = [];
  #size = 0;

  add(text: string, number: number): void {
    this.texts.push(text);
    this.numbers.push(number);
    this.#size += text.length + 1;
    checkObjectSize(this.#size, this.numbers[0] ?? number);
  }
}

interface Document {
  readonly lines: Lines;
  readonly indent: number;
  readonly firstKey?: string;
  /** Whether its items may begin here. */
  awaitsItems: boolean;
  list?: { readonly indent: number; item: Lines };
}

/** Finds documents and their items by indentation, and leaves the parsing of each to the YAML library. */
export class YAMLSplitter implements Splitter {
  readonly #sink: DocumentSink;
  readonly #parser = new YAMLParser();
  readonly #decoder = new StringDecoder();
  #line: number;
  #unfinishedLine = "";
  #document?: Document;
  #isOutsideFence = false;

  constructor(sink: DocumentSink, line: number) {
    this.#sink = sink;
    this.#line = line;
  }

  write(piece: Buffer): void {
    const lines = this.#decoder.write(piece).split("\n");
    lines[0] = this.#unfinishedLine + (lines[0] ?? "");
    this.#unfinishedLine = lines.pop() ?? "";
    for (const line of lines) {
      // A line can start with the byte-order mark of a file that was appended, or with a terminal's carriage return.
      this.#take(line.slice(/^[\ufeff\r]/.test(line) ? 1 : 0, line.endsWith("\r") ? -1 : undefined));
      this.#line++;
    }
    checkObjectSize(this.#unfinishedLine.length, this.#line);
  }

  end(): void {
    this.write(Buffer.from("\n"));
    this.#endDocument();
  }

  #take(line: string): void {
    const indent = line.search(/[^ \t]/);
    const list = this.#document?.list;
    if (indent === 0 && isTerminalNoise(line) && !/^[#%]/.test(line)) {
      this.#takeNoise(line);
    } else if (indent < 0 || line[indent] === "#" || (list && indent > list.indent)) {
      // Blank lines and comments are kept, as they are content within a block scalar.
      // A long run of blank lines is cut short, because that is what remains of a dump's logs.
      const lines = list?.item ?? this.#document?.lines;
      if (indent >= 0 || lines?.texts.slice(-20).some(Boolean)) lines?.add(line, this.#line);
    } else if (/^(---|\.\.\.)(\s|$)|^%/.test(line)) {
      this.#endDocument();
      if (/^---\s+[^\s#]/.test(line)) this.#take(line.slice(3).trimStart());
    } else this.#takeContent(line, indent);
  }

  #takeNoise(line: string): void {
    this.#sink.noise?.(line);
    if (!isCodeFence(line)) return;
    // The first document lies inside a fence if there is one, so the first fence that is met here closes it.
    this.#isOutsideFence = !this.#isOutsideFence;
    this.#endDocument();
  }

  #takeContent(line: string, indent: number): void {
    if (this.#isOutsideFence && !DOCUMENT_START.test(line))
      throw new SyntaxFault(`not valid YAML at line ${this.#line}: other text follows a document`);
    this.#isOutsideFence = false;
    const key = /^ *(["']?)([\w./-]+)\1:(?:\s|$)/.exec(line)?.[2];
    // Appending with `>>` writes no `---` between lists, so a repeat of the first key starts a new document.
    if (key !== undefined && key === this.#document?.firstKey && indent === this.#document.indent) this.#endDocument();
    const document = (this.#document ??= { lines: new Lines(), indent, firstKey: key, awaitsItems: true });
    const isEntry = line[indent] === "-" && /^\s?$/.test(line[indent + 1] ?? "");
    const startsItem = isEntry && (document.list ? indent === document.list.indent : document.awaitsItems);
    if (startsItem && !document.list) this.#sink.listStart(this.#parse(document.lines));
    this.#endItem(document);
    if (startsItem) document.list = { indent, item: new Lines() };
    (document.list?.item ?? document.lines).add(line, this.#line);
    document.awaitsItems = key?.toLowerCase() === "items" && indent === document.indent && /:\s*(#.*)?$/.test(line);
  }

  #endItem(document: Document): void {
    const item = document.list?.item;
    document.list = undefined;
    if (item) this.#sink.item((this.#parse(item) as unknown[])[0], item.numbers[0] ?? 0);
  }

  #endDocument(): void {
    const document = this.#document;
    this.#document = undefined;
    if (!document) return;
    this.#endItem(document);
    const [line] = document.lines.numbers;
    this.#sink.document(line === undefined ? [] : this.#parse(document.lines), line ?? this.#line);
  }

  #parse({ texts, numbers }: Lines): unknown {
    const lineOf = (index: number): number => numbers[index] ?? numbers.at(-1) ?? 0;
    const text = `${texts.join("\n")}\n`;
    const mayLackQuotes = text.includes("::\n") || text.includes("***HIDDEN***");
    const [value = null] = this.#parser.parsePiece(mayLackQuotes ? `${withQuotes(texts).join("\n")}\n` : text, lineOf);
    // The library's strings are slices, each of which would keep the whole text in memory.
    return JSON.parse(JSON.stringify(value));
  }
}

/** A line's indentation, its dashes, its key and its value. */
const ENTRY = /^( *)((?:- +)*)((?:"[^"]*"|'[^']*'|[^\s"'#][^\s]*):(?: +|$))?(.*)$/s;
const NEEDS_QUOTES = /^(?:[\da-fA-F.:,]{0,90}::|\*\*\*HIDDEN\*\*\*[^\s"']*)$/;

/**
 * Tools that save YAML again, or redact it as plain text, leave two sorts of value without the quotes that they need. An
 * IPv6 address that ends in colons would be read as a key, and a redacted value as an alias.
 */
function withQuotes(lines: readonly string[]): string[] {
  // A line that is indented further than this goes on with the text of an earlier line.
  let textIndent = Infinity;
  return lines.map((line) => {
    const [, indent = "", dashes = "", key = "", value = ""] = ENTRY.exec(line) ?? [];
    if (indent.length > textIndent || indent === line) return line;
    const isBareAddress = dashes !== "" && NEEDS_QUOTES.test(key + value);
    const hasText = isBareAddress || !/^([&!]\S+ *)*(#.*)?$/.test(value);
    textIndent = hasText ? indent.length + (key && !isBareAddress ? dashes.length : dashes.lastIndexOf("-")) : Infinity;
    if (isBareAddress) return `${indent}${dashes}"${key}${value}"`;
    return key && NEEDS_QUOTES.test(value.trimEnd()) ? `${indent}${dashes}${key}"${value.trimEnd()}"` : line;
  });
}
