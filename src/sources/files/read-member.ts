import { json } from "../../resources/shapes/modifiers.ts";
import { text } from "../../resources/shapes/scalars.ts";
import { ShapeError, tryParse } from "../../resources/shapes/shape.ts";
import { object } from "../../resources/shapes/structures.ts";
import { SyntaxFault } from "../../util/syntax.ts";
import type { Collection } from "./collection.ts";
import { classifyFailure, classifyFile } from "./dumps/classify.ts";
import { ON_FAILURE } from "./dumps/on-failure.ts";
import { ObjectReader } from "./object-reader.ts";
import { formatOf } from "./parse/detect.ts";
import { readDocuments } from "./parse/read-documents.ts";
import { asPlainText, type Peeked, TooMuchInput } from "./unpack/bytes.ts";
import type { Member } from "./unpack/members.ts";

const clusterVersion = json(object({ info: object({ gitVersion: text }) }));

/** Adds what one file holds to the collection. */
export async function readMember(member: Member, content: Peeked, collection: Collection): Promise<void> {
  const { head, bytes } = await asPlainText(content);
  const start = head.toString();
  const file = classifyFile(member, start);
  if (file.type === "irrelevant") return;
  if (file.type === "collection errors") {
    collection.noteFailure(file.resource);
    return;
  }
  if (file.type === "server version") {
    const version = tryParse(clusterVersion, start);
    if (version) collection.serverVersion = version.info.gitVersion;
    return;
  }

  const reader = new ObjectReader(collection, file);
  const allowsProse = member.isNamed || file.showsObjects || file.impliedResource !== undefined;
  try {
    await readDocuments(bytes, formatOf(head, allowsProse), reader);
    if (reader.documentCount === 0) throw new SyntaxFault("empty");
  } catch (error) {
    // Keeping only the first objects of a file would make the cluster look smaller than it is.
    if (reader.hasObjects || !isAboutContent(error)) throw error;
    const action = ON_FAILURE[file.expectation][classifyFailure(file, start, error)];
    if (action === "fail") throw error;
    if (action === "note") collection.unusableFiles.push(member.name);
  }
}

function isAboutContent(error: unknown): error is Error {
  return (error instanceof SyntaxFault || error instanceof ShapeError) && !(error instanceof TooMuchInput);
}
