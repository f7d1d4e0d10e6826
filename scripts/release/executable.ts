import { execFileSync } from "node:child_process";
import { chmodSync, copyFileSync, existsSync, readFileSync, realpathSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { Problem } from "../../src/util/problem.ts";
import { bundle } from "../bundle.ts";
import { bundledNotices, notice, NOTICES_FILE } from "../notices.ts";
import { executableName, thisPlatform } from "./platform.ts";

const SEA_FUSE = "NODE_SEA_FUSE_fce680ab2cc467b6e072b8b5df1996b2";

/** The libraries that this Node loads from the system, as the builds of Debian, Homebrew and conda do. */
export function sharedNodeLibraries(): string[] {
  const settings = Object.entries<unknown>(process.config.variables);
  return settings.flatMap(([name, value]) => (name.startsWith("node_shared") && String(value) === "true" ? name : []));
}

function nodeLicence(): string {
  const bin = dirname(realpathSync(process.execPath));
  const candidates = ["LICENSE", "../LICENSE", "../share/doc/nodejs/LICENSE", "../share/doc/nodejs/copyright"];
  const path = candidates.map((candidate) => join(bin, candidate)).find(existsSync);
  if (!path) throw new Problem(`found no licence for the Node in ${bin}`, "Package with an official build of Node.");
  return readFileSync(path, "utf8");
}

/** Writes the running Node with the plugin inside it, and the notices of both, into a directory. */
export async function buildExecutable(directory: string): Promise<void> {
  if (sharedNodeLibraries().length > 0) {
    const what = `this Node needs shared libraries (${sharedNodeLibraries().join(", ")}), so its copy would not run elsewhere`;
    throw new Problem(what, "Package with an official build of Node.");
  }
  const metafile = await bundle(join(directory, "main.cjs"));
  writeFileSync(
    join(directory, NOTICES_FILE),
    notice(`Node.js ${process.versions.node}`, nodeLicence()) + bundledNotices(metafile),
  );

  // Paths are relative, so that the executable holds none of the machine that built it.
  const run = (program: string, ...args: string[]): void =>
    void execFileSync(program, args, { cwd: directory, stdio: "pipe" });
  const config = { main: "main.cjs", useCodeCache: true, output: "main.blob", disableExperimentalSEAWarning: true };
  writeFileSync(join(directory, "sea.json"), JSON.stringify(config));
  run(process.execPath, "--experimental-sea-config", "sea.json");

  const name = executableName(thisPlatform());
  copyFileSync(process.execPath, join(directory, name));
  chmodSync(join(directory, name), 0o755);
  const isMac = process.platform === "darwin";
  const postject = createRequire(import.meta.url).resolve("postject/dist/cli.js");
  if (isMac) run("codesign", "--remove-signature", name);
  run(
    process.execPath,
    postject,
    name,
    "NODE_SEA_BLOB",
    "main.blob",
    "--sentinel-fuse",
    SEA_FUSE,
    "--macho-segment-name",
    "NODE_SEA",
  );
  // Apple silicon runs nothing unsigned.
  if (isMac) run("codesign", "--sign", "-", name);
}
