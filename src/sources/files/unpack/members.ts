import { createReadStream } from "node:fs";
import { readdir, realpath, stat } from "node:fs/promises";
import { isAbsolute, join, relative, resolve } from "node:path";
import { isAlwaysSkipped, placeInDump, suggestsObjects } from "../dumps/layout.ts";
import { type Advice, withAdvice, withFileName } from "./file-fault.ts";
import { type Member, visitStream, type Visitor } from "./unwrap.ts";

/** Hears of what a directory or archive holds but could not be visited. */
export interface SkipListener extends Pick<Visitor, "leftUnread"> {
  readonly linkNotFollowed: (path: string) => void;
}

const NOBODY: SkipListener = { leftUnread() {}, linkNotFollowed() {} };

/** Visits each file that a path leads to. Nothing is unpacked to disk. */
export async function visitPath(
  path: string,
  stdin: () => AsyncIterable<Uint8Array>,
  advice: Advice,
  visit: Visitor["visit"],
  listener: SkipListener = NOBODY,
): Promise<void> {
  const visitor = { visit, ...listener };
  try {
    const stats = path === "-" ? undefined : await stat(path);
    if (!stats) await visitStream({ name: "standard input", path: "", innerPath: "", isNamed: true }, stdin(), visitor);
    else if (stats.isDirectory()) await visitDirectory(path, path, visitor);
    else await visitFile(namedMember(path), stats.isFile(), visitor);
  } catch (error) {
    throw withAdvice(path, error, advice);
  }
}

async function visitDirectory(directory: string, root: string, visitor: Visitor & SkipListener): Promise<void> {
  const entries = await readdir(directory, { withFileTypes: true }).catch((error: unknown) =>
    Promise.reject(withFileName(directory, error)),
  );
  for (const entry of entries.sort((a, b) => (a.name < b.name ? -1 : 1))) {
    const path = join(directory, entry.name);
    if (isAlwaysSkipped(slashed(path))) continue;
    // A link to a directory could lead in a circle, and a pipe or device could block.
    const target = entry.isSymbolicLink() ? await stat(path).catch(() => undefined) : entry;
    if (entry.isDirectory()) await visitDirectory(path, root, visitor);
    else if (target?.isFile()) await visitFile(foundMember(path, root), true, visitor);
    else if (entry.isSymbolicLink() && (await mayHideObjects(path, root))) visitor.linkNotFollowed(path);
  }
}

/** True of a link to a directory that is not read anyway, and of a broken link whose name promises objects. */
async function mayHideObjects(link: string, root: string): Promise<boolean> {
  const target = await realpath(link).catch(() => undefined);
  if (target === undefined) return suggestsObjects(slashed(link)) || placeInDump(slashed(link))?.resource !== undefined;
  const fromRoot = relative(await realpath(root), target);
  const isOutside = fromRoot.startsWith("..") || isAbsolute(fromRoot);
  return isOutside && (await stat(target)).isDirectory();
}

function slashed(path: string): string {
  return resolve(path).replaceAll("\\", "/");
}

function namedMember(path: string): Member {
  return { name: path, path: slashed(path), innerPath: "", isNamed: true };
}

function foundMember(path: string, root: string): Member {
  const innerPath = `/${relative(root, path).replaceAll("\\", "/")}`;
  return { name: path, path: slashed(path), innerPath, isNamed: false };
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
