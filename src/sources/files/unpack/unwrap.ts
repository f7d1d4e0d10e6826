import { Problem } from "../../../util/problem.ts";
import { encodingOf, SyntaxFault } from "../../../util/syntax.ts";
import { isAlwaysSkipped, isLog, placeInDump } from "../dumps/layout.ts";
import { CannotUnpack, type Entry } from "./archive.ts";
import { type Bytes, peek, type Peeked, SizeLimiter, TooMuchInput } from "./bytes.ts";
import { withFileName } from "./file-fault.ts";
import { hasPackedName, isSystemFile, packingOf } from "./packings.ts";
import { tarEntries } from "./tar.ts";
import { zipEntries } from "./zip.ts";

/** One file, on disk or in an archive. */
export interface Member {
  /** For messages. */
  readonly name: string;
  /** For telling a dump's layout; with forward slashes. */
  readonly path: string;
  /** The part of that path below the directory or archive that it was found in. */
  readonly innerPath: string;
  /** Whether the user named it. A file found in a directory or archive may have nothing to do with Kubernetes. */
  readonly isNamed: boolean;
}

export interface UnreadFile {
  readonly name: string;
  readonly fault: CannotUnpack;
  /** False if only its first bytes show that it is packed. Programs keep their own data in such files. */
  readonly hasPackedName: boolean;
}

export interface Visitor {
  /** Reads a member, which has been unzipped. */
  readonly visit: (member: Member, content: Peeked) => Promise<void>;
  /** Hears of a packed file that was found but could not be opened. */
  readonly leftUnread: (file: UnreadFile) => void;
}

/** How many layers of gzip, tar and zip may be nested. A .tar.gz bundle inside another .tar.gz has four. */
const MAX_WRAPPINGS = 6;

interface Unwrapping extends Visitor {
  readonly limiter: SizeLimiter;
  readonly wrappings: number;
  /** Whether a layer of this same member has been removed, so that its name no longer describes the bytes. */
  readonly isUnzipped?: boolean;
  /** Set while the bytes are those of a regular file on disk. */
  readonly pathOnDisk?: string;
}

/** Visits a file or, if it is packed, each file within it. */
export function visitStream(
  member: Member,
  stream: AsyncIterable<Uint8Array>,
  visitor: Visitor,
  pathOnDisk?: string,
): Promise<void> {
  const limiter = new SizeLimiter();
  return unwrap(member, limiter.stored(stream), { ...visitor, limiter, wrappings: 0, pathOnDisk });
}

async function unwrap(member: Member, bytes: Bytes, unwrapping: Unwrapping): Promise<void> {
  try {
    if (unwrapping.wrappings > MAX_WRAPPINGS) throw new TooMuchInput(`packed more than ${MAX_WRAPPINGS} times over`);
    const content = await peek(bytes).catch((error: unknown) => Promise.reject(asUnreadIfStray(member, error)));
    await openLayer(member, content, unwrapping);
  } catch (error) {
    if (!(error instanceof CannotUnpack)) throw withFileName(member.name, error);
    const { name, path, innerPath, isNamed } = member;
    if (isNamed)
      throw new Problem(`${name} is ${error.message}, which the plugin cannot read`, `First ${error.remedy}.`);
    if (isLog(innerPath) || isSystemFile(path)) return;
    unwrapping.leftUnread({ name, fault: error, hasPackedName: hasPackedName(path) });
  }
}

async function openLayer(member: Member, content: Peeked, outer: Unwrapping): Promise<void> {
  const { limiter, pathOnDisk, wrappings } = outer;
  const inner = { ...outer, wrappings: wrappings + 1, pathOnDisk: undefined, isUnzipped: false };
  const packing = packingOf(content.head);
  if (packing?.unpackWith)
    throw new CannotUnpack(`packed with ${packing.name}`, `unpack it with ${packing.unpackWith}`);

  switch (packing?.name) {
    case "gzip":
      return unwrap(member, limiter.gunzipped(content.bytes), { ...inner, isUnzipped: true });
    case "tar":
      return visitEntries(member, tarEntries(member.name, content.bytes), inner);
    case "zip":
      return visitEntries(member, zipEntries(pathOnDisk ?? content.bytes, limiter), inner);
    default:
      if (hasPackedName(member.path)) requirePlainText(member, content.head, outer);
      return outer.visit(member, content);
  }
}

/** For a file whose name says that it is packed, though its first bytes show no packing that is known. */
function requirePlainText({ isNamed, path }: Member, head: Buffer, { isUnzipped }: Unwrapping): void {
  // A tar archive without any file is all null bytes, and UTF-16 has them too.
  const isBinary = head.includes(0) && head.some((byte) => byte !== 0) && encodingOf(head) === "utf-8";
  const shouldBePacked = !isUnzipped || /\.(tgz|tar\.gz)$/.test(path);
  if (isBinary && shouldBePacked)
    throw new CannotUnpack("packed in an unknown form", "unpack it with the program that made it");
  // A browser may have unzipped a download and kept its name, so text with objects in it is still read.
  if (!isNamed && !isUnzipped && !head.includes(0) && !head.includes("metadata"))
    throw new CannotUnpack("an empty or failed download", "get it again");
}

async function visitEntries(archive: Member, entries: AsyncIterable<Entry>, unwrapping: Unwrapping): Promise<void> {
  for await (const { name, content } of entries) {
    const member = { name: `${name} in ${archive.name}`, path: `/${name}`, innerPath: `/${name}`, isNamed: false };
    if (!isAlwaysSkipped(member.path)) await unwrap(member, content(), unwrapping);
  }
}

/** Damage that shows nothing of the content stops the run only if the file's name promises objects. */
function asUnreadIfStray({ isNamed, path }: Member, error: unknown): Error {
  const promisesObjects =
    isNamed || placeInDump(path)?.resource !== undefined || /\.(json|ya?ml|tar|tgz)(\.gz)?$/.test(path);
  const isDamage = error instanceof SyntaxFault && !(error instanceof TooMuchInput);
  return isDamage && !promisesObjects ? new CannotUnpack(error.message, "get it again") : (error as Error);
}
