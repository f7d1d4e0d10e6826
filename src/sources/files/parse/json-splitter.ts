import { ShapeError } from "../../../resources/shapes/shape.ts";
import { MAX_NESTING, parseJSON, SyntaxFault, tooDeep } from "../../../util/syntax.ts";
import { checkObjectSize, type DocumentSink, type Splitter } from "./document-sink.ts";
import { isTerminalNoise } from "./text.ts";

const NEWLINE = 0x0a;
const SPACE = 0x20;
const QUOTE = 0x22;
const COMMA = 0x2c;
const BACKSLASH = 0x5c;
const OPEN_BRACKET = 0x5b;
const CLOSE_BRACKET = 0x5d;
const OPEN_BRACE = 0x7b;
const CLOSE_BRACE = 0x7d;
/** Files that were joined can each start with one. */
const BYTE_ORDER_MARK = [0xef, 0xbb, 0xbf];

/** Text that is being gathered from several pieces. */
class TextBuffer {
  readonly line: number;
  readonly #pieces: Buffer[] = [];
  #size = 0;

  constructor(line: number) {
    this.line = line;
  }

  add(piece: Buffer): void {
    this.#pieces.push(piece);
    this.#size += piece.length;
    checkObjectSize(this.#size, this.line);
  }

  text(): string {
    return (this.#pieces.length === 1 ? (this.#pieces[0] as Buffer) : Buffer.concat(this.#pieces)).toString();
  }

  endsWith(pattern: RegExp): boolean {
    return pattern.test(
      Buffer.concat(this.#pieces.slice(-200).map((piece) => piece.subarray(-200))).toString("latin1"),
    );
  }
}

interface List {
  readonly line: number;
  readonly depth: number;
  count: number;
  isAfterItem: boolean;
}

/**
 * Finds where documents and their items begin and end, and leaves the parsing of each to JSON.parse. The streaming
 * parsers on npm build every value in JavaScript, which takes several times as long.
 */
export class JSONSplitter implements Splitter {
  readonly #sink: DocumentSink;
  #line: number;
  #depth = 0;
  #isInString = false;
  #isEscaped = false;
  /** At most one of `terminalNoise` and `document` is set. An item lies within a list, and that within a document. */
  #terminalNoise?: TextBuffer;
  #document?: TextBuffer;
  #list?: List;
  #item?: TextBuffer;
  /** Where the items were cut out of the document's text, so that an error after them gets the right line. */
  #removedItems?: { readonly afterLine: number; readonly lines: number };

  constructor(sink: DocumentSink, line: number) {
    this.#sink = sink;
    this.#line = line;
  }

  write(piece: Buffer): void {
    for (let at = 0; at < piece.length;) {
      if (this.#list && this.#item) at = this.#inItem(this.#item, this.#list.depth, piece, at);
      else if (this.#list) at = this.#betweenItems(this.#list, piece, at);
      else if (this.#document) at = this.#inDocument(this.#document, piece, at);
      else if (this.#terminalNoise) at = this.#inTerminalNoise(this.#terminalNoise, piece, at);
      else at = this.#betweenDocuments(piece, at);
    }
  }

  end(): void {
    if (this.#document) throw new SyntaxFault(`JSON that ends too early, at line ${this.#line}`);
    this.write(Buffer.from("\n"));
  }

  #betweenDocuments(piece: Buffer, at: number): number {
    const byte = piece[at] ?? 0;
    if (byte <= SPACE || BYTE_ORDER_MARK.includes(byte)) return this.#skip(byte, at);
    // A prompt can start with a bracket too.
    const isDocument =
      byte === OPEN_BRACE || (byte === OPEN_BRACKET && !/\w/.test(piece.toString("latin1", at + 1, at + 2)));
    if (isDocument) this.#document = new TextBuffer(this.#line);
    else this.#terminalNoise = new TextBuffer(this.#line);
    this.#removedItems = undefined;
    return at;
  }

  #skip(byte: number, at: number): number {
    if (byte === NEWLINE) this.#line++;
    else if (byte === 0) throw this.#invalid("a null byte");
    return at + 1;
  }

  #inTerminalNoise(terminalNoise: TextBuffer, piece: Buffer, at: number): number {
    const lineEnd = piece.indexOf(NEWLINE, at);
    terminalNoise.add(piece.subarray(at, lineEnd < 0 ? undefined : lineEnd));
    if (lineEnd < 0) return piece.length;
    const text = terminalNoise.text().trim();
    if (text !== "---" && !isTerminalNoise(text)) throw this.#invalid("other text follows a document");
    this.#sink.noise?.(text);
    this.#terminalNoise = undefined;
    return lineEnd;
  }

  #inDocument(document: TextBuffer, piece: Buffer, from: number): number {
    const to = this.#scan(piece, from, 0, true);
    document.add(piece.subarray(from, to));
    if (this.#depth === 0) {
      const removed = this.#removedItems;
      const lineOf = (index: number): number => {
        const line = document.line + index;
        return removed && line > removed.afterLine ? line + removed.lines : line;
      };
      this.#document = undefined;
      this.#sink.document(parseJSON(document.text(), lineOf), document.line);
    } else if (piece[to - 1] === OPEN_BRACKET && !this.#isInString && !this.#removedItems) {
      const isBareArray = this.#depth === 1;
      if (isBareArray || (this.#depth === 2 && document.endsWith(/"[iI]tems"\s*:\s*\[$/))) {
        this.#sink.listStart(parseJSON(document.text() + (isBareArray ? "]" : "]}"), (index) => document.line + index));
        this.#list = { line: this.#line, depth: this.#depth, count: 0, isAfterItem: false };
      }
    }
    return to;
  }

  #betweenItems(list: List, piece: Buffer, at: number): number {
    const byte = piece[at] ?? 0;
    if (byte <= SPACE) return this.#skip(byte, at);
    if (byte === COMMA && list.isAfterItem) {
      list.isAfterItem = false;
      return at + 1;
    }
    if (byte === CLOSE_BRACKET && (list.isAfterItem || list.count === 0)) {
      this.#removedItems = { afterLine: list.line, lines: this.#line - list.line };
      this.#list = undefined;
    } else if (list.isAfterItem || [COMMA, CLOSE_BRACKET, CLOSE_BRACE].includes(byte)) {
      throw this.#invalid("a comma is missing or out of place");
    } else if (byte === OPEN_BRACE || byte === OPEN_BRACKET) {
      this.#item = new TextBuffer(this.#line);
      list.count++;
      list.isAfterItem = true;
    } else throw new ShapeError(`at line ${this.#line}, items[${list.count}] should be an object`);
    return at;
  }

  #inItem(item: TextBuffer, listDepth: number, piece: Buffer, from: number): number {
    const to = this.#scan(piece, from, listDepth, false);
    item.add(piece.subarray(from, to));
    if (this.#depth > listDepth) return to;
    this.#item = undefined;
    this.#sink.item(
      parseJSON(item.text(), (index) => item.line + index),
      item.line,
    );
    return to;
  }

  /** Reads on until the depth is back at `floor` or, if asked, an array opens near the top. This is the hot loop. */
  #scan(piece: Buffer, from: number, floor: number, stopsAtArray: boolean): number {
    let depth = this.#depth;
    let line = this.#line;
    let isInString = this.#isInString;
    let at = this.#isEscaped ? from + 1 : from;
    const { length } = piece;
    while (at < length) {
      const byte = piece[at++] as number;
      if (isInString) {
        if (byte === QUOTE) isInString = false;
        else if (byte === BACKSLASH) at++;
        else if (byte === NEWLINE) throw this.#invalid("a string is not closed", line);
      } else if (byte === SPACE) continue;
      else if (byte === QUOTE) isInString = true;
      else if (byte === NEWLINE) line++;
      else if (byte === OPEN_BRACE || byte === OPEN_BRACKET) {
        if (++depth > MAX_NESTING) throw tooDeep(` at line ${line}`);
        if (stopsAtArray && depth <= 2 && byte === OPEN_BRACKET) break;
      } else if ((byte === CLOSE_BRACE || byte === CLOSE_BRACKET) && --depth === floor) break;
    }
    this.#depth = depth;
    this.#line = line;
    this.#isInString = isInString;
    // A backslash at the end of this piece escapes the first byte of the next.
    this.#isEscaped = at > length;
    return Math.min(at, length);
  }

  #invalid(cause: string, line: number = this.#line): SyntaxFault {
    return new SyntaxFault(`not valid JSON at line ${line}: ${cause}`);
  }
}
