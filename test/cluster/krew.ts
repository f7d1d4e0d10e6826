import { readFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import yaml from "js-yaml";
import * as v from "valibot";
import type { Platform } from "../../scripts/release/platform.ts";
import { must, type RunOptions, SYSTEM_PATH } from "./processes.ts";
import { condaEnvironment, tool } from "./tools.ts";

export const PLATFORMS: readonly Platform[] = [
  { os: "linux", arch: "amd64" },
  { os: "linux", arch: "arm64" },
  { os: "darwin", arch: "amd64" },
  { os: "darwin", arch: "arm64" },
  { os: "windows", arch: "amd64" },
];

const selector = v.strictObject({
  matchLabels: v.strictObject({ os: v.picklist(["linux", "darwin", "windows"]), arch: v.picklist(["amd64", "arm64"]) }),
});

/** krew's rules for a manifest, and those of its index. Unlike krew, this also refuses unknown fields. */
const manifestRules = v.strictObject({
  apiVersion: v.literal("krew.googlecontainertools.github.com/v1alpha2"),
  kind: v.literal("Plugin"),
  metadata: v.strictObject({ name: v.pipe(v.string(), v.regex(/^[\w-]+$/)) }),
  spec: v.strictObject({
    version: v.pipe(v.string(), v.regex(/^v\d+\.\d+\.\d+(-[\w.-]+)?$/)),
    shortDescription: v.pipe(v.string(), v.regex(/^.{1,50}$/)),
    description: v.pipe(v.string(), v.nonEmpty()),
    platforms: v.pipe(
      v.array(
        v.strictObject({
          selector,
          uri: v.pipe(v.string(), v.url()),
          sha256: v.pipe(v.string(), v.regex(/^[0-9a-f]{64}$/)),
          bin: v.pipe(v.string(), v.nonEmpty()),
        }),
      ),
      v.nonEmpty(),
      v.check(
        (all) => new Set(all.map((platform) => JSON.stringify(platform.selector))).size === all.length,
        "selectors overlap",
      ),
      v.everyItem(({ selector, bin }) => bin.endsWith(".exe") === (selector.matchLabels.os === "windows")),
    ),
  }),
});

export function readKrewManifest(path: string): v.InferOutput<typeof manifestRules> {
  return v.parse(manifestRules, yaml.load(readFileSync(path, "utf8")));
}

/** Runs the real `kubectl krew`, which installs under `home`. */
export type Krew = (home: string, args: readonly string[], options?: RunOptions) => Promise<string>;

export async function fetchKrew(): Promise<Krew> {
  const kubectl = await tool("kubectl");
  const PATH = [join(await condaEnvironment("krew", ["kubectl-krew=0.5.0"]), "bin"), SYSTEM_PATH].join(delimiter);
  return (home, args, options = {}) =>
    must([kubectl, "krew", ...args], {
      ...options,
      // krew would otherwise ask GitHub for its own latest version.
      env: { PATH, HOME: home, KREW_NO_UPGRADE_CHECK: "1", ...options.env },
    });
}
