import { createReadStream } from "node:fs";
import { readdir, stat } from "node:fs/promises";
import { join, resolve } from "node:path";
import { pipeline } from "node:stream";
import { ShapeError } from "../../../resources/shapes/shape.ts";
import { codeOf, messageOf, Problem } from "../../../util/problem.ts";
import { SyntaxFault } from "../../../util/syntax.ts";
import { plainReason } from "../../system-error.ts";
import { isAlwaysSkipped, placeInDump } from "../dumps/layout.ts";
import { type Bytes, peek, type Peeked, SizeLimiter, TooMuchInput } from "./bytes.ts";

/** One file, on disk or in an archive. */
export interface Member {
  /** For messages. */
  readonly name: string;
  /** For telling a dump's layout; with forward slashes. */
  readonly path: string;
  /** Whether the user named it. A file found in a directory or archive may have nothing to do with Kubernetes. */
  readonly isNamed: boolean;
}

/** Reads a member, which has been unzipped. */
export type Visit = (member: Member, content: Peeked) => Promise<void>;

/** What to tell the user to do about a file that cannot be read, or cannot be used. */
export type Advice = Readonly<Record<"unreadable" | "unusable", string>>;

/** How many layers of gzip and tar may be nested. A .tar.gz bundle inside another .tar.gz has four. */
const MAX_WRAPPINGS = 6;

/** Visits each file that a path leads to. Nothing is unpacked to disk. */
export async function visitPath(
  path: string,
  stdin: () => AsyncIterable<Uint8Array>,
  advice: Advice,
  visit: Visit,
): Promise<void> {
  try {
    if (path === "-") await visitStream({ name: "standard input", path: "", isNamed: true }, stdin(), visit);
    else if ((await stat(path)).isDirectory()) await visitDirectory(path, visit);
    else await visitFile(path, true, visit);
  } catch (error) {
    const fault = withFileName(path, error);
    throw fault instanceof FileFault ? new Problem(fault.message, advice[fault.sort]) : fault;
  }
}

async function visitDirectory(directory: string, visit: Visit): Promise<void> {
  const entries = await readdir(directory, { withFileTypes: true }).catch((error: unknown) =>
    Promise.reject(withFileName(directory, error)),
  );
  for (const entry of entries.sort((a, b) => (a.name < b.name ? -1 : 1))) {
    const path = join(directory, entry.name);
    if (entry.name.startsWith(".")) continue;
    // A link to a directory could lead in a circle, and a pipe or device could block.
    const target = entry.isSymbolicLink() ? await stat(path).catch(() => undefined) : entry;
    if (entry.isDirectory()) await visitDirectory(path, visit);
    else if (target?.isFile() && !isAlwaysSkipped(slashed(path))) await visitFile(path, false, visit);
  }
}

function slashed(path: string): string {
  return resolve(path).replaceAll("\\", "/");
}

async function visitFile(path: string, isNamed: boolean, visit: Visit): Promise<void> {
  const stream = createReadStream(path, { highWaterMark: 1 << 18 });
  try {
    await visitStream({ name: path, path: slashed(path), isNamed }, stream, visit);
  } finally {
    stream.destroy();
  }
}

function visitStream(member: Member, stream: AsyncIterable<Uint8Array>, visit: Visit): Promise<void> {
  const limiter = new SizeLimiter();
  return unwrap(member, limiter.stored(stream), { limiter, visit, wrappings: 0 });
}

interface Unwrapping {
  readonly limiter: SizeLimiter;
  readonly visit: Visit;
  readonly wrappings: number;
}

async function unwrap(member: Member, bytes: Bytes, outer: Unwrapping): Promise<void> {
  const inner = { ...outer, wrappings: outer.wrappings + 1 };
  try {
    if (outer.wrappings > MAX_WRAPPINGS) throw new TooMuchInput(`packed more than ${MAX_WRAPPINGS} times over`);
    const content = await peek(bytes).catch((error: unknown) => ignoreIfStray(member, error));
    if (!content) return;
    if (content.head[0] === 0x1f && content.head[1] === 0x8b)
      await unwrap(member, outer.limiter.gunzipped(content.bytes), inner);
    else if (content.head.toString("latin1", 257, 262) === "ustar") await visitArchive(member, content.bytes, inner);
    else await outer.visit(member, content);
  } catch (error) {
    throw withFileName(member.name, error);
  }
}

/** Damaged gzip that shows nothing of its content matters only if its name says that it holds objects. */
function ignoreIfStray({ isNamed, path }: Member, error: unknown): undefined {
  const shouldHoldObjects =
    isNamed || placeInDump(path)?.resource !== undefined || /\.(json|ya?ml|tar|tgz)(\.gz)?$/.test(path);
  if (shouldHoldObjects || !(error instanceof SyntaxFault) || error instanceof TooMuchInput) throw error;
}

async function visitArchive(archive: Member, bytes: Bytes, unwrapping: Unwrapping): Promise<void> {
  const entries = (await import("tar-stream")).default.extract();
  // The pipeline's errors surface in the loop below.
  pipeline(bytes, entries, () => {});
  async function* explained<T>(pieces: AsyncIterable<T>): AsyncIterable<T> {
    try {
      yield* pieces;
    } catch (error) {
      if (error instanceof SyntaxFault || codeOf(error)?.startsWith("E")) throw withFileName(archive.name, error);
      const fault = messageOf(error).includes("end of data") ? "ends too early" : "is damaged";
      throw withFileName(archive.name, new SyntaxFault(`a tar archive that ${fault}`));
    }
  }
  for await (const entry of explained(entries)) {
    const { name, type } = entry.header;
    const content = explained(entry as Bytes)[Symbol.asyncIterator]();
    const member = { name: `${name} in ${archive.name}`, path: `/${name}`, isNamed: false };
    if (type === "file" && !isAlwaysSkipped(member.path))
      await unwrap(member, { [Symbol.asyncIterator]: () => content }, unwrapping);
    // The next entry comes only after the rest of this one.
    while (!(await content.next()).done);
  }
}

/** An error that names its file. `visitPath` adds the advice. */
class FileFault extends Error {
  readonly sort: keyof Advice;

  constructor(sort: keyof Advice, message: string) {
    super(message);
    this.sort = sort;
  }
}

function withFileName(name: string, error: unknown): Error {
  if (error instanceof SyntaxFault) return new FileFault("unusable", `${name} is ${error.message}`);
  if (error instanceof ShapeError) return new FileFault("unusable", `cannot use ${name}: ${error.message}`);
  const isSystemError = error instanceof Error && "syscall" in error;
  return isSystemError ? new FileFault("unreadable", `cannot read ${name}: ${plainReason(error)}`) : (error as Error);
}
