import { createReadStream } from "node:fs";
import { readdir, realpath, stat } from "node:fs/promises";
import { isAbsolute, join, relative, resolve } from "node:path";
import { Problem } from "../../../util/problem.ts";
import { encodingOf, SyntaxFault } from "../../../util/syntax.ts";
import { isLog, isNamedAsJSONOrYAML, isSkipped, resourceByPath } from "../layout.ts";
import { CannotUnpack, type Entry, type TarEnd, tarEntries, zipEntries } from "./archives.ts";
import { type Bytes, peek, type Peeked, SizeLimiter, TooMuchInput } from "./bytes.ts";
import { type Advice, withAdvice, withFileName } from "./file-fault.ts";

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

export interface Visitor {
  /** Reads a member, which has been unpacked. */
  readonly visit: (member: Member, content: Peeked) => Promise<void>;
  /** Whether to visit a log in a dump's own place for it. By default, none is opened. */
  readonly wantsLog?: (path: string) => boolean;
  /** Hears of a file that may hold objects but was not read, or not to its end. The fault completes "FILE is". */
  readonly leftUnread?: (name: string, fault: string) => void;
  /** The same for a file that is more likely whole or of no concern, and only may have held objects. */
  readonly mayHaveLostFiles?: (name: string, fault: string) => void;
}

/** Visits each file that the paths lead to. The path `-` is standard input. Nothing is unpacked to disk. */
export async function visitPaths(
  paths: readonly string[],
  stdin: () => AsyncIterable<Uint8Array>,
  advice: Advice,
  visitor: Visitor,
): Promise<void> {
  const roots = await Promise.all(paths.map((path) => realpath(path).catch(() => path)));
  for (const path of paths) {
    try {
      const stats = path === "-" ? undefined : await stat(path);
      const named = { innerPath: "", isNamed: true };
      if (!stats) await visitStream({ ...named, name: "standard input", path: "" }, stdin(), visitor);
      else if (stats.isDirectory()) await visitDirectory(path, "", roots, visitor);
      else await visitFile({ ...named, name: path, path: slashed(path) }, stats.isFile(), visitor);
    } catch (error) {
      throw withAdvice(path, error, advice);
    }
  }
}

async function visitDirectory(directory: string, innerPath: string, roots: string[], visitor: Visitor): Promise<void> {
  const entries = await readdir(directory, { withFileTypes: true }).catch((error: unknown) =>
    Promise.reject(withFileName(directory, error)),
  );
  for (const entry of entries.sort((a, b) => (a.name < b.name ? -1 : 1))) {
    const name = join(directory, entry.name);
    const member = { name, path: slashed(name), innerPath: `${innerPath}/${entry.name}`, isNamed: false };
    if (!isWanted(member, visitor)) continue;
    // A link to a directory could lead in a circle, and a pipe or device could block.
    const target = entry.isSymbolicLink() ? await stat(name).catch(() => undefined) : entry;
    if (entry.isDirectory()) await visitDirectory(name, member.innerPath, roots, visitor);
    else if (target?.isFile()) await visitFile(member, true, visitor);
    else if (!target && promisesObjects(member)) visitor.leftUnread?.(name, "a broken link");
    else if (target?.isDirectory() && isOutside(await realpath(name), roots))
      visitor.leftUnread?.(name, "a link to a directory that was not read; name it with -f too");
  }
}

function isWanted({ path }: Member, { wantsLog }: Visitor): boolean {
  return !isSkipped(path) || wantsLog?.(path) === true;
}

function isOutside(path: string, roots: readonly string[]): boolean {
  return roots.map((root) => relative(root, path)).every((way) => way.startsWith("..") || isAbsolute(way));
}

function slashed(path: string): string {
  return resolve(path).replaceAll("\\", "/");
}

function promisesObjects({ path }: Member): boolean {
  return isNamedAsJSONOrYAML(path) && resourceByPath(path) !== undefined;
}

/** `isRegular` is false for a pipe, which can be read only from start to end. */
async function visitFile(member: Member, isRegular: boolean, visitor: Visitor): Promise<void> {
  const stream = createReadStream(member.name, { highWaterMark: 1 << 18 });
  try {
    await visitStream(member, stream, visitor, isRegular ? member.name : undefined);
  } finally {
    stream.destroy();
  }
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

function visitStream(
  member: Member,
  stream: AsyncIterable<Uint8Array>,
  visitor: Visitor,
  pathOnDisk?: string,
): Promise<void> {
  const limiter = new SizeLimiter();
  return unwrap(member, limiter.stored(stream), { ...visitor, limiter, wrappings: 0, pathOnDisk });
}

const PACKED_NAME = /\.(tar|t?gz|zip|t?xz|t?zst|t?bz2|lz4|lzma|z|7z|rar|br|gpg)$/i;
/** A dump of a whole machine holds many packed files that are plainly not objects, such as the kernel's modules. */
const SYSTEM_FILE = /\.(ko|img|cpio|rpm|deb|jar|pp|pcap|sql|docx|xlsx|pptx)(\.\w+)?$/i;

/** Visits a file or, if it is packed, each file within it. */
async function unwrap(member: Member, bytes: Bytes, unwrapping: Unwrapping): Promise<void> {
  const { name, path, innerPath, isNamed } = member;
  try {
    if (unwrapping.wrappings > MAX_WRAPPINGS) throw new TooMuchInput(`packed more than ${MAX_WRAPPINGS} times over`);
    const content = await peek(bytes).catch((error: unknown) => Promise.reject(asUnreadIfStray(member, error)));
    await openLayer(member, content, unwrapping);
  } catch (error) {
    if (!(error instanceof CannotUnpack)) throw withFileName(name, error);
    const fault = `${error.message}, which the plugin cannot read`;
    if (isNamed) throw new Problem(`${name} is ${fault}`, `First ${error.remedy}.`);
    // Programs keep their own data in packed files too, but under names that say neither "packed" nor "objects".
    const isStray = !PACKED_NAME.test(path) && !isNamedAsJSONOrYAML(path) && !resourceByPath(path);
    if (isLog(innerPath) || SYSTEM_FILE.test(path)) return;
    const advice = `${fault}; ${error.remedy}`;
    if (!isStray) unwrapping.leftUnread?.(name, advice);
    // One at the top of what the user named was probably put there on purpose.
    else if (!innerPath.replace(/^\//, "").includes("/")) unwrapping.mayHaveLostFiles?.(name, advice);
  }
}

/** The bytes that each packing has at a fixed place, in hexadecimal, and the command for one that the plugin cannot read. */
const PACKINGS: readonly (readonly [offset: number, bytes: RegExp, name: string, command?: string])[] = [
  [0, /^1f8b/, "gzip"],
  [0, /^504b(0304|0506|0708)/, "zip"],
  // "ustar" with the null byte that follows it, which no text has.
  [257, /^7573746172(00|202000)/, "tar"],
  [0, /^fd377a585a00/, "xz", "xz -d"],
  [0, /^(28b52ffd|5.2a4d18)/, "zstd", "zstd -d"],
  [0, /^425a683[1-9](314159|177245)/, "bzip2", "bzip2 -d"],
  [0, /^04224d18/, "lz4", "lz4 -d"],
  [0, /^5d0000.{4}ff/, "lzma", "xz -d"],
  [0, /^1f9d/, "compress", "gzip -d"],
  [0, /^377abcaf271c/, "7-Zip", "7z x"],
  [0, /^526172211a07/, "RAR", "unrar x"],
];

async function openLayer(member: Member, content: Peeked, outer: Unwrapping): Promise<void> {
  const { head, bytes } = content;
  const { limiter, pathOnDisk, wrappings } = outer;
  const inner = { ...outer, wrappings: wrappings + 1, pathOnDisk: undefined, isUnzipped: false };
  const [, , packing, command] =
    PACKINGS.find(([at, signature]) => signature.test(head.toString("hex", at, at + 8))) ?? [];
  switch (packing) {
    case "gzip":
      return unwrap(member, limiter.gunzipped(bytes), { ...inner, isUnzipped: true });
    case "tar": {
      const onEnd = (end: TarEnd): void => {
        if (end === "missing") outer.leftUnread?.(member.name, "a tar archive without its end; get it again");
        if (end === "unclear")
          outer.mayHaveLostFiles?.(member.name, "a tar archive with zeros where further files may have been");
      };
      return visitEntries(member, tarEntries(member.name, bytes, onEnd), inner);
    }
    case "zip":
      return visitEntries(member, zipEntries(bytes, pathOnDisk, limiter), inner);
    case undefined:
      if (PACKED_NAME.test(member.path)) requirePlainText(member, head, outer);
      return outer.visit(member, content);
    default:
      throw new CannotUnpack(`packed with ${packing}`, `unpack it with ${command}`);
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
    if (isWanted(member, unwrapping)) await unwrap(member, content(), unwrapping);
  }
}

/** Damage that shows nothing of the content stops the run only if the file's name promises objects. */
function asUnreadIfStray({ isNamed, path }: Member, error: unknown): Error {
  const mustBeRead = isNamed || /\.(json|ya?ml|tar|tgz)(\.gz)?$/.test(path);
  const isDamage = error instanceof SyntaxFault && !(error instanceof TooMuchInput);
  return isDamage && !mustBeRead ? new CannotUnpack(error.message, "get it again") : (error as Error);
}
