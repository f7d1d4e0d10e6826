import { damaged, DELIMITED, type FieldType, Reader, readMessage } from "../../../resources/shapes/wire.ts";
import { checkObjectSize, type DocumentSink, type Splitter } from "../../files/parse/document-sink.ts";
import { isProtobuf, listMetadata, MAGIC, typeMetadata } from "../protobuf-envelope.ts";

// The envelope and the list inside it both have a heading as their first field, and their content as the second.
const HEADING = 1;
const CONTENT = 2;
const MAX_TAG_AND_LENGTH_BYTES = 10;

/** Both are varints, each of which ends in a byte whose top bit is clear. */
function holdsTagAndLength(bytes: Buffer): boolean {
  const isLastByte = (byte: number): boolean => byte < 0x80;
  return bytes.findIndex(isLastByte) !== bytes.findLastIndex(isLastByte);
}

/** Finds the items of a protobuf list in the pieces of its body. The list is given in the shape that it has in JSON. */
export class ProtobufSplitter implements Splitter {
  readonly #sink: DocumentSink;
  readonly #itemType: FieldType;
  readonly #mentions?: readonly string[];
  readonly #list: Record<string, unknown> = {};
  /** The start of a field whose end has not come yet. */
  #unread: Buffer = Buffer.alloc(0);
  /** How many more bytes it takes to read on. */
  #missing = 0;
  #hasBegun = false;
  /** How much of the list is still to come. It is 0 in the envelope around the list. */
  #listBytesLeft = 0;

  /** Given `mentions`, it passes over the items in which none of those texts stands. */
  constructor(sink: DocumentSink, itemType: FieldType, mentions?: readonly string[]) {
    this.#mentions = mentions;
    this.#sink = sink;
    this.#itemType = itemType;
  }

  write(piece: Buffer): void {
    let rest = piece;
    // Only the field that lies across two pieces is copied, because copying each piece whole costs much time and memory.
    while (this.#unread.length > 0 && rest.length > 0) {
      const ending = rest.subarray(0, this.#missing);
      rest = rest.subarray(ending.length);
      this.#readFields(Buffer.concat([this.#unread, ending]));
    }
    if (rest.length > 0) this.#readFields(rest);
  }

  end(): void {
    if (this.#unread.length > 0 || this.#listBytesLeft > 0 || !this.#list.metadata) throw damaged();
    this.#sink.document(this.#list, 1);
  }

  #readFields(bytes: Buffer): void {
    const reader = new Reader(bytes);
    this.#missing = MAX_TAG_AND_LENGTH_BYTES;
    if (!this.#hasBegun && reader.length >= MAGIC.length) {
      if (!isProtobuf(reader.bytes)) throw damaged();
      this.#hasBegun = true;
      reader.pos = MAGIC.length;
    }
    let start = reader.pos;
    while (this.#hasBegun && this.#readField(reader)) start = reader.pos;
    this.#unread = reader.bytes.subarray(start);
    checkObjectSize(this.#unread.length, 1);
  }

  /** Gives false if the field has not come whole. */
  #readField(reader: Reader): boolean {
    const start = reader.pos;
    if (!holdsTagAndLength(reader.bytes.subarray(start, start + MAX_TAG_AND_LENGTH_BYTES))) return false;
    const tag = reader.readVarint();
    const length = reader.readVarint();
    if ((tag & 7) !== DELIMITED) throw damaged();

    const isInList = this.#listBytesLeft > 0;
    const field = tag >>> 3;
    if (!isInList && field === CONTENT) {
      this.#listBytesLeft = length;
      return true;
    }
    const end = reader.pos + length;
    if (isInList && end - start > this.#listBytesLeft) throw damaged();
    if (end > reader.length) {
      this.#missing = end - reader.length;
      return false;
    }

    const value = reader.bytes.subarray(reader.pos, end);
    reader.pos = end;
    if (isInList) this.#listBytesLeft -= end - start;
    if (field === CONTENT) this.#readItem(value);
    else if (field === HEADING && isInList) this.#list.metadata = readMessage(listMetadata, value);
    else if (field === HEADING) this.#list.kind = readMessage(typeMetadata, value).kind;
    return true;
  }

  #readItem(bytes: Buffer): void {
    const isWanted = this.#mentions?.some((text) => bytes.includes(text)) ?? true;
    if (isWanted) this.#sink.item(readMessage(this.#itemType, bytes), 1);
  }
}
