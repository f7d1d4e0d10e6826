// Writes this platform's archive, the checksums and the krew manifest. See docs/contributing/releasing.md.
import { copyFileSync, mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { codeOf, messageOf, Problem } from "../src/util/problem.ts";
import { NOTICES_FILE } from "./notices.ts";
import { pack } from "./release/archive.ts";
import { buildExecutable } from "./release/executable.ts";
import { MANIFEST_FILE, writeManifest } from "./release/manifest.ts";
import { archiveName, executableName, thisPlatform } from "./release/platform.ts";

const USAGE = "Usage: npm run package -- [--base-url URL] [--out DIRECTORY] [--assemble]";

async function buildArchive(out: string): Promise<void> {
  const staging = mkdtempSync(join(tmpdir(), "network-inspect-"));
  try {
    await buildExecutable(staging);
    copyFileSync("LICENSE", join(staging, "LICENSE"));
    mkdirSync(out, { recursive: true });
    await pack(join(out, archiveName(thisPlatform())), staging, [
      executableName(thisPlatform()),
      "LICENSE",
      NOTICES_FILE,
    ]);
  } finally {
    rmSync(staging, { recursive: true, force: true });
  }
}

try {
  const { values } = parseArgs({
    options: {
      "base-url": { type: "string" },
      out: { type: "string", default: "release" },
      assemble: { type: "boolean" },
    },
  });
  const { "base-url": baseURL, out, assemble } = values;
  if (baseURL !== undefined && !(/^https?:\/\//.test(baseURL) && URL.canParse(baseURL))) {
    throw new Problem("--base-url is not an http or https address", USAGE);
  }
  if (!assemble) await buildArchive(out);
  const archives = writeManifest(out, { baseURL, complete: assemble });
  console.log(`${join(out, MANIFEST_FILE)} lists:\n${archives.map((file) => `  ${join(out, file)}`).join("\n")}`);
  if (baseURL === undefined) console.log("Its download addresses are placeholders; --base-url sets them.");
} catch (error) {
  if (!(error instanceof Problem) && !codeOf(error)?.startsWith("ERR_PARSE_ARGS")) throw error;
  console.error(`error: ${messageOf(error)}\n${error instanceof Problem ? error.nextStep : USAGE}`);
  process.exitCode = 2;
}
