import { ShapeError } from "../../decode/fields.ts";
import { MAX_NESTING, parseJSON, SyntaxFault, tooDeep } from "../../../util/syntax.ts";
import { isChatter } from "./detect.ts";
import { checkObjectSize, type Sink, type Splitter } from "./splitter.ts";

const [NEWLINE, SPACE, QUOTE, COMMA, BACKSLASH] = [0x0a, 0x20, 0x22, 0x2c, 0x5c];
const [OPEN_BRACKET, CLOSE_BRACKET, OPEN_BRACE, CLOSE_BRACE] = [0x5b, 0x5d, 0x7b, 0x7d];
const BYTE_ORDER_MARK = [0xef, 0xbb, 0xbf];

/** Text that is being gathered from several pieces. */
class Gathered {
  readonly line: number;
  readonly #pieces: Buffer[] = [];
  #size = 0;

  constructor(line: number) {
    this.line = line;
  }

  add(piece: Buffer): void {
    this.#pieces.push(piece);
    checkObjectSize((this.#size += piece.length), this.line);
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
  readonly #sink: Sink;
  #line: number;
  #depth = 0;
  #isInString = false;
  #isEscaped = false;
  /** At most one of `chatter` and `document` is set. An item lies within a list, and that within a document. */
  #chatter?: Gathered;
  #document?: Gathered;
  #list?: List;
  #item?: Gathered;
  /** The lines of the items, which are missing from the text of their document. */
  #lifted = { afterLine: Infinity, lines: 0 };

  constructor(sink: Sink, line: number) {
    this.#sink = sink;
    this.#line = line;
  }

  write(piece: Buffer): void {
    for (let at = 0; at < piece.length;) {
      if (this.#list && this.#item) at = this.#inItem(this.#item, this.#list.depth, piece, at);
      else if (this.#list) at = this.#betweenItems(this.#list, piece, at);
      else if (this.#document) at = this.#inDocument(this.#document, piece, at);
      else if (this.#chatter) at = this.#inChatter(this.#chatter, piece, at);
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
    if (isDocument) this.#document = new Gathered(this.#line);
    else this.#chatter = new Gathered(this.#line);
    this.#lifted = { afterLine: Infinity, lines: 0 };
    return at;
  }

  #skip(byte: number, at: number): number {
    if (byte === NEWLINE) this.#line++;
    else if (byte === 0) throw this.#invalid("a null byte");
    return at + 1;
  }

  #inChatter(chatter: Gathered, piece: Buffer, at: number): number {
    const lineEnd = piece.indexOf(NEWLINE, at);
    chatter.add(piece.subarray(at, lineEnd < 0 ? undefined : lineEnd));
    if (lineEnd < 0) return piece.length;
    const text = chatter.text().trim();
    if (text !== "---" && !isChatter(text)) throw this.#invalid("other text follows a document");
    this.#chatter = undefined;
    return lineEnd;
  }

  #inDocument(document: Gathered, piece: Buffer, from: number): number {
    const to = this.#scan(piece, from, 0, true);
    document.add(piece.subarray(from, to));
    if (this.#depth === 0) {
      const { afterLine, lines } = this.#lifted;
      const lineOf = (index: number): number => document.line + index + (document.line + index > afterLine ? lines : 0);
      this.#document = undefined;
      this.#sink.document(parseJSON(document.text(), lineOf), document.line);
    } else if (piece[to - 1] === OPEN_BRACKET && !this.#isInString && this.#lifted.afterLine === Infinity) {
      const isBareArray = this.#depth === 1;
      if (isBareArray || (this.#depth === 2 && document.endsWith(/"items"\s*:\s*\[$/))) {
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
      this.#lifted = { afterLine: list.line, lines: this.#line - list.line };
      this.#list = undefined;
    } else if (list.isAfterItem || [COMMA, CLOSE_BRACKET, CLOSE_BRACE].includes(byte)) {
      throw this.#invalid("a comma is missing or out of place");
    } else if (byte === OPEN_BRACE || byte === OPEN_BRACKET) {
      this.#item = new Gathered(this.#line);
      list.count++;
      list.isAfterItem = true;
    } else throw new ShapeError(`at line ${this.#line}, items[${list.count}] should be an object`);
    return at;
  }

  #inItem(item: Gathered, listDepth: number, piece: Buffer, from: number): number {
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

  /** Reads on until the depth is back at `floor` or, if asked, an array opens near the top. Every byte passes here. */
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
    [this.#depth, this.#line, this.#isInString, this.#isEscaped] = [depth, line, isInString, at > length];
    return Math.min(at, length);
  }

  #invalid(cause: string, line: number = this.#line): SyntaxFault {
    return new SyntaxFault(`not valid JSON at line ${line}: ${cause}`);
  }
}
