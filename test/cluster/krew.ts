import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import yaml from "js-yaml";
import { extract, list } from "tar";
import * as v from "valibot";

const selector = v.strictObject({
  matchLabels: v.strictObject({ os: v.picklist(["linux", "darwin", "windows"]), arch: v.picklist(["amd64", "arm64"]) }),
});

/** krew's rules for a manifest, and those of its index. Unknown fields, which krew lets pass, are refused too. */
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

/** Does what `kubectl krew install --manifest --archive` does with a tar.gz. Gives the directory for PATH. */
export async function installAsKrewDoes(
  manifestPath: string,
  archive: string,
  wanted: object,
  root: string,
): Promise<string> {
  const { metadata, spec } = readKrewManifest(manifestPath);
  const platform = spec.platforms.find(
    ({ selector }) => JSON.stringify(selector.matchLabels) === JSON.stringify(wanted),
  );
  assert.ok(platform, "no platform matches");
  assert.equal(createHash("sha256").update(readFileSync(archive)).digest("hex"), platform.sha256);

  const entries: { path: string; type: string }[] = [];
  await list({ file: archive, onReadEntry: ({ path, type }) => entries.push({ path, type }) });
  const refused = entries.filter(({ path, type }) => !["File", "Directory"].includes(type) || /^\/|\.\./.test(path));
  assert.deepEqual(refused, []);

  const [store, bin] = [join(root, "store", metadata.name, spec.version), join(root, "bin")];
  for (const directory of [store, bin]) mkdirSync(directory, { recursive: true });
  await extract({ file: archive, cwd: store });
  symlinkSync(join(store, platform.bin), join(bin, `kubectl-${metadata.name.replaceAll("-", "_")}`));
  return bin;
}
