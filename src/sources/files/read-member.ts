import * as v from "valibot";
import { KINDS } from "../../model/kinds.ts";
import { part, ShapeError, text } from "../decode/fields.ts";
import { SyntaxFault } from "../../util/syntax.ts";
import { asPlainText, type Peeked, TooMuchInput } from "./unpack/bytes.ts";
import type { Collection } from "./collection.ts";
import { DocumentReader } from "./document.ts";
import { formatOf } from "./parse/detect.ts";
import { expectationFor, isLog, kindByName, suggestsObjects } from "./dumps/layout.ts";
import type { Member } from "./unpack/members.ts";
import { split } from "./parse/split.ts";

const KIND_IN_USE = new RegExp(String.raw`\bkind["']?\s*:\s*["']?(${Object.keys(KINDS).join("|")})(List)?\b`);
/** How kubectl starts a list, whose kind it writes last. */
const LIST_START = /^\W*apiVersion\W+v1\W+(items|kind\W+List)\b/;
const PROSE = /\.(md|rst|adoc|html?|go|py|[jt]s|sh|tf)$/;
const clusterVersion = v.pipe(v.string(), v.parseJson(), part({ info: part({ gitVersion: text }) }));

/** Reads one file's objects into the collection. A stray file, which shows no sign of any, is passed over. */
export async function readMember(member: Member, content: Peeked, collection: Collection): Promise<void> {
  const { head, bytes } = await asPlainText(content);
  const [start, expected] = [head.toString(), expectationFor(member.path)];
  if (expected?.holds === "errors" && !member.isNamed) {
    if (expected.kind && start.includes('"')) collection.noteFailure(expected.kind);
    return;
  }
  if (expected?.holds === "version") {
    const version = v.safeParse(clusterVersion, start);
    if (version.success) collection.serverVersion = version.output.info.gitVersion;
    return;
  }
  if (!member.isNamed && isLog(member.path) && !LIST_START.test(start)) return;
  const showsObjects =
    KIND_IN_USE.test(start) && start.includes("metadata") && !start.includes("{{ ") && !PROSE.test(member.path);
  const isUnused = expected !== undefined && !expected.kind && !member.isNamed;
  if (isUnused && !showsObjects) return;

  const namedKind = expected ? expected.kind : kindByName(member.path);
  const reader = new DocumentReader(collection, expected, namedKind, member.isNamed);
  try {
    await split(bytes, formatOf(head, member.isNamed || showsObjects || namedKind !== undefined), reader);
    if (reader.documents === 0) throw new SyntaxFault("empty");
  } catch (error) {
    const isFault = (error instanceof SyntaxFault || error instanceof ShapeError) && !(error instanceof TooMuchInput);
    if (!isFault || member.isNamed || reader.hasObjects) throw error;
    // A bundle's collector that fails leaves an empty file, or Go's `null`.
    const isExcused = /^\s*(null)?\s*$/.test(start) && (!expected || member.path.includes("/cluster-resources/"));
    const isPromised = namedKind !== undefined && !isExcused && (expected !== undefined || !/^\W*\[/.test(start));
    // Many a well-formed file refers to a pod without being one.
    const isDamaged = LIST_START.test(start) || (showsObjects && error instanceof SyntaxFault);
    if (isPromised || (isDamaged && !isUnused)) throw error;
    const isDud = error instanceof SyntaxFault && start.trim() !== "null";
    if (isDud && (namedKind !== undefined || suggestsObjects(member.path))) collection.duds.push(member.name);
  }
}
