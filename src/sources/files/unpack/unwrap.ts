import { Problem } from "../../../util/problem.ts";
import { SyntaxFault } from "../../../util/syntax.ts";
import { isAlwaysSkipped, isLog, placeInDump } from "../dumps/layout.ts";
import { CannotUnpack, type Entry } from "./archive.ts";
import { type Bytes, peek, type Peeked, SizeLimiter, TooMuchInput } from "./bytes.ts";
import { withFileName } from "./file-fault.ts";
import { hasPackedName, packingOf } from "./packings.ts";
import { tarEntries } from "./tar.ts";
import { zipEntries } from "./zip.ts";

/** One file, on disk or in an archive. */
export interface Member {
  /** For messages. */
  readonly name: string;
  /** For telling a dump's layout; with forward slashes. */
  readonly path: string;
  /** Whether the user named it. A file found in a directory or archive may have nothing to do with Kubernetes. */
  readonly isNamed: boolean;
}

export interface Visitor {
  /** Reads a member, which has been unzipped. */
  readonly visit: (member: Member, content: Peeked) => Promise<void>;
  /** Hears of a file that was found but could not be opened. `reason` is a clause that names it and the remedy. */
  readonly leftUnread: (reason: string) => void;
}

/** How many layers of gzip, tar and zip may be nested. A .tar.gz bundle inside another .tar.gz has four. */
const MAX_WRAPPINGS = 6;

interface Unwrapping extends Visitor {
  readonly limiter: SizeLimiter;
  readonly wrappings: number;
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
    const content = await peek(bytes).catch((error: unknown) => ignoreIfStray(member, error));
    if (content) await openLayer(member, content, unwrapping);
  } catch (error) {
    if (!(error instanceof CannotUnpack)) throw withFileName(member.name, error);
    const what = `${member.name} is ${error.message}, which the plugin cannot read`;
    if (member.isNamed) throw new Problem(what, `First ${error.remedy}.`);
    if (!isLog(member.path)) unwrapping.leftUnread(`${what}; ${error.remedy}`);
  }
}

async function openLayer(member: Member, content: Peeked, outer: Unwrapping): Promise<void> {
  const { limiter, pathOnDisk, wrappings } = outer;
  const inner = { ...outer, wrappings: wrappings + 1, pathOnDisk: undefined };
  const packing = packingOf(content.head);
  if (packing?.unpackWith)
    throw new CannotUnpack(`packed with ${packing.name}`, `unpack it with ${packing.unpackWith}`);

  switch (packing?.name) {
    case "gzip":
      return unwrap(member, limiter.gunzipped(content.bytes), inner);
    case "tar":
      return visitEntries(member, tarEntries(member.name, content.bytes), inner);
    case "zip":
      return visitEntries(member, zipEntries(pathOnDisk ?? content.bytes, limiter), inner).catch((error: unknown) =>
        ignoreIfStray(member, error),
      );
    default:
      if (hasPackedName(member.path) && isBinary(content.head))
        throw new CannotUnpack("packed in an unknown form", "unpack it with the program that made it");
      return outer.visit(member, content);
  }
}

/** A tar archive without any file is all null bytes. */
function isBinary(head: Buffer): boolean {
  return head.includes(0) && head.some((byte) => byte !== 0);
}

async function visitEntries(archive: Member, entries: AsyncIterable<Entry>, unwrapping: Unwrapping): Promise<void> {
  for await (const { name, content } of entries) {
    const member = { name: `${name} in ${archive.name}`, path: `/${name}`, isNamed: false };
    if (!isAlwaysSkipped(member.path)) await unwrap(member, content(), unwrapping);
  }
}

/** A damaged layer that shows nothing of its content matters only if its name says that it could hold objects. */
function ignoreIfStray({ isNamed, path }: Member, error: unknown): undefined {
  const shouldHoldObjects =
    isNamed || placeInDump(path)?.resource !== undefined || hasPackedName(path) || /\.(json|ya?ml)(\.gz)?$/.test(path);
  if (shouldHoldObjects || !(error instanceof SyntaxFault) || error instanceof TooMuchInput) throw error;
}
