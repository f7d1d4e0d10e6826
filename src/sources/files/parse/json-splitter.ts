import { StringDecoder } from "node:string_decoder";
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
const TAIL_LENGTH = 200;

/** Text that is being gathered from several pieces. */
class TextBuffer {
  readonly line: number;
  text = "";
  /** The last characters, which can be searched without joining the pieces. */
  tail = "";

  constructor(line: number) {
    this.line = line;
  }

  add(piece: string): void {
    this.text += piece;
    this.tail = (piece.length < TAIL_LENGTH ? this.tail + piece : piece).slice(-TAIL_LENGTH);
    checkObjectSize(this.text.length, this.line);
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
export class JSONSplitter implements Splitter<string | Buffer> {
  readonly #decoder = new StringDecoder();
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

  /** A file comes as text, and an apiserver's answer as UTF-8. */
  write(input: string | Buffer): void {
    const piece = this.#decoder.write(input);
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
    this.write("\n");
  }

  #betweenDocuments(piece: string, at: number): number {
    const char = piece.charCodeAt(at);
    if (char <= SPACE) return this.#skip(char, at);
    // A prompt can start with a bracket too.
    const isDocument = char === OPEN_BRACE || (char === OPEN_BRACKET && !/\w/.test(piece.charAt(at + 1)));
    if (isDocument) this.#document = new TextBuffer(this.#line);
    else this.#terminalNoise = new TextBuffer(this.#line);
    this.#removedItems = undefined;
    return at;
  }

  #skip(char: number, at: number): number {
    if (char === NEWLINE) this.#line++;
    else if (char === 0) throw this.#invalid("a null byte");
    return at + 1;
  }

  #inTerminalNoise(terminalNoise: TextBuffer, piece: string, at: number): number {
    const lineEnd = piece.indexOf("\n", at);
    terminalNoise.add(piece.slice(at, lineEnd < 0 ? undefined : lineEnd));
    if (lineEnd < 0) return piece.length;
    const text = terminalNoise.text.trim();
    if (text !== "---" && !isTerminalNoise(text)) throw this.#invalid("other text follows a document");
    this.#sink.noise?.(text);
    this.#terminalNoise = undefined;
    return lineEnd;
  }

  #inDocument(document: TextBuffer, piece: string, from: number): number {
    const to = this.#scan(piece, from, 0, true);
    document.add(piece.slice(from, to));
    if (this.#depth === 0) {
      const removed = this.#removedItems;
      const lineOf = (index: number): number => {
        const line = document.line + index;
        return removed && line > removed.afterLine ? line + removed.lines : line;
      };
      this.#document = undefined;
      this.#sink.document(parseJSON(document.text, lineOf), document.line);
    } else if (piece[to - 1] === "[" && !this.#isInString && !this.#removedItems) {
      const isBareArray = this.#depth === 1;
      if (isBareArray || (this.#depth === 2 && /"[iI]tems"\s*:\s*\[$/.test(document.tail))) {
        this.#sink.listStart(parseJSON(document.text + (isBareArray ? "]" : "]}"), (index) => document.line + index));
        this.#list = { line: this.#line, depth: this.#depth, count: 0, isAfterItem: false };
      }
    }
    return to;
  }

  #betweenItems(list: List, piece: string, at: number): number {
    const char = piece.charCodeAt(at);
    if (char <= SPACE) return this.#skip(char, at);
    if (char === COMMA && list.isAfterItem) {
      list.isAfterItem = false;
      return at + 1;
    }
    if (char === CLOSE_BRACKET && (list.isAfterItem || list.count === 0)) {
      this.#removedItems = { afterLine: list.line, lines: this.#line - list.line };
      this.#list = undefined;
    } else if (list.isAfterItem || [COMMA, CLOSE_BRACKET, CLOSE_BRACE].includes(char)) {
      throw this.#invalid("a comma is missing or out of place");
    } else if (char === OPEN_BRACE || char === OPEN_BRACKET) {
      this.#item = new TextBuffer(this.#line);
      list.count++;
      list.isAfterItem = true;
    } else throw new ShapeError(`at line ${this.#line}, items[${list.count}] should be an object`);
    return at;
  }

  #inItem(item: TextBuffer, listDepth: number, piece: string, from: number): number {
    const to = this.#scan(piece, from, listDepth, false);
    item.add(piece.slice(from, to));
    if (this.#depth > listDepth) return to;
    this.#item = undefined;
    this.#sink.item(
      parseJSON(item.text, (index) => item.line + index),
      item.line,
    );
    return to;
  }

  /** Reads on until the depth is back at `floor` or, if asked, an array opens near the top. This is the hot loop. */
  #scan(piece: string, from: number, floor: number, stopsAtArray: boolean): number {
    let depth = this.#depth;
    let line = this.#line;
    let isInString = this.#isInString;
    let at = this.#isEscaped ? from + 1 : from;
    const { length } = piece;
    while (at < length) {
      const char = piece.charCodeAt(at++);
      if (isInString) {
        if (char === QUOTE) isInString = false;
        else if (char === BACKSLASH) at++;
        else if (char === NEWLINE) throw this.#invalid("a string is not closed", line);
      } else if (char === SPACE) continue;
      else if (char === QUOTE) isInString = true;
      else if (char === NEWLINE) line++;
      else if (char === OPEN_BRACE || char === OPEN_BRACKET) {
        if (++depth > MAX_NESTING) throw tooDeep(` at line ${line}`);
        if (stopsAtArray && depth <= 2 && char === OPEN_BRACKET) break;
      } else if ((char === CLOSE_BRACE || char === CLOSE_BRACKET) && --depth === floor) break;
    }
    this.#depth = depth;
    this.#line = line;
    this.#isInString = isInString;
    // A backslash at the end of this piece escapes the first char of the next.
    this.#isEscaped = at > length;
    return Math.min(at, length);
  }

  #invalid(cause: string, line: number = this.#line): SyntaxFault {
    return new SyntaxFault(`not valid JSON at line ${line}: ${cause}`);
  }
}
