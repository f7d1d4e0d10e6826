import { StatedRanges } from "../../resources/core/stated-range.ts";
import { ShapeError } from "../../resources/shapes/shape.ts";
import { SyntaxFault } from "../../util/syntax.ts";
import type { Collection } from "./collection.ts";
import { classifyFailure, classifyFile, type ObjectFile } from "./dumps/classify.ts";
import { rangesInFlags } from "./dumps/microk8s.ts";
import { ON_FAILURE } from "./dumps/on-failure.ts";
import { failureInBundle } from "./dumps/recorded-failures.ts";
import { FileIntake } from "./objects/file-intake.ts";
import { ObjectReader } from "./objects/object-reader.ts";
import { formatOf, leadingNoise, NoDocument, TextForPeople } from "./parse/detect.ts";
import { readDocuments } from "./parse/read-documents.ts";
import { withLikelyCause } from "./parse/retyped-text.ts";
import { asPlainText, type Peeked, TooMuchInput } from "./unpack/bytes.ts";
import { EndsWithinLog } from "./unpack/logs.ts";
import type { Member } from "./unpack/unwrap.ts";

/** Tools save the server's version as JSON, or as Go prints it. */
const SERVER_VERSION = /gitVersion"?:\s*"(v[\w.+-]{1,60})"/i;

/** Adds what one file holds to the collection. Gives the file's intake if it may hold objects. */
export async function readMember(
  member: Member,
  content: Peeked,
  collection: Collection,
): Promise<FileIntake | undefined> {
  const text = await asPlainText(content);
  const start = text.head.toString();
  const statedRanges = rangesInFlags(member.path, start);
  if (statedRanges) {
    collection.add(StatedRanges, statedRanges, -Infinity);
    return undefined;
  }
  const file = classifyFile(member, start);
  switch (file.type) {
    case "collection errors":
      collection.omissions.addFailure(failureInBundle(file.resource, start));
      return undefined;
    case "server version":
      collection.serverVersion = SERVER_VERSION.exec(start)?.[1] ?? collection.serverVersion;
      return undefined;
    case "irrelevant":
      return undefined;
    case "objects":
      return readObjects(file, text, collection);
  }
}

async function readObjects(
  file: ObjectFile,
  { head, bytes }: Peeked,
  collection: Collection,
): Promise<FileIntake | undefined> {
  const start = head.toString();
  const intake = new FileIntake(collection, file);
  const allowsProse = file.isNamed || file.showsObjects || file.impliedResource !== undefined;
  try {
    for (const line of file.errorsCount ? leadingNoise(start) : []) intake.addNoise(line);
    const format = formatOf(head, allowsProse);
    const reader = new ObjectReader(intake, format.syntax);
    await readDocuments(bytes, format, reader);
    if (reader.documentCount === 0) throw new SyntaxFault("empty");
    return intake;
  } catch (error) {
    if (error instanceof EndsWithinLog) {
      collection.omissions.addFile("cut off", file.name);
      return intake;
    }
    if (!isAboutContent(error)) throw error;
    // kubectl's error stands in place of the objects, and says more than "no document" would.
    if (error instanceof NoDocument && intake.hasRecordedFailure && !file.showsObjects) return undefined;
    const failure = classifyFailure(file, start, error);
    // Keeping only the first objects of a file would make the cluster look smaller than it is.
    const action = intake.hasObjects ? "fail" : ON_FAILURE[file.expectation][failure];
    if (action === "fail") throw withLikelyCause(error, start);
    const holdsNothing = failure === "empty" || failure === "not structured";
    if (action === "note")
      collection.omissions.addFile(holdsNothing ? "unusable" : "damaged", file.name, file.impliedResource);
    if (error instanceof TextForPeople) collection.mistakenFile ??= `${file.name} is ${error.message}`;
    return undefined;
  }
}

function isAboutContent(error: unknown): error is Error {
  return (error instanceof SyntaxFault || error instanceof ShapeError) && !(error instanceof TooMuchInput);
}
