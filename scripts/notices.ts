import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Metafile } from "esbuild";
import * as v from "valibot";

export const NOTICES_FILE = "THIRD-PARTY-NOTICES.txt";

const packageFile = v.pipe(v.string(), v.parseJson(), v.object({ name: v.string(), version: v.string() }));

export function notice(title: string, text: string): string {
  return `${"=".repeat(80)}\n${title}\n${"=".repeat(80)}\n\n${text.trim()}\n\n`;
}

/** The licence of every package that has code in the bundle. */
export function bundledNotices({ outputs }: Metafile): string {
  const files = Object.values(outputs).flatMap(({ inputs }) => Object.keys(inputs));
  const directories = new Set(files.flatMap((file) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(file)?.[0] ?? []));
  return [...new Set([...directories].map(packageNotice))].sort().join("");
}

function packageNotice(directory: string): string {
  const read = (file: string): string => readFileSync(join(directory, file), "utf8");
  const { name, version } = v.parse(packageFile, read("package.json"));
  const texts = readdirSync(directory)
    .filter((file) => /^(licen[cs]e|copying|notice)/i.test(file))
    .map(read);
  if (texts.length === 0) throw new Error(`${name} is bundled but ships no licence file`);
  return notice(`${name} ${version}`, texts.join("\n\n"));
}
