import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import yaml from "js-yaml";
import { pack, unpack } from "../../../scripts/release/archive.ts";
import { writeManifest } from "../../../scripts/release/manifest.ts";
import { archiveName, executableName } from "../../../scripts/release/platform.ts";
import { PLATFORMS, readKrewManifest } from "../../cluster/krew.ts";
import { useScratch } from "../../support/cli.ts";

const NAMES = PLATFORMS.map(({ os, arch }) => `${os}_${arch}`);
const platform = (name) => ({ os: name.split("_")[0], arch: name.split("_")[1] });
const { version } = JSON.parse(readFileSync("package.json", "utf8"));

describe("the krew manifest", () => {
  const scratch = useScratch();
  const withArchives = (folder, names) => {
    mkdirSync(scratch(folder));
    for (const name of names) writeFileSync(join(scratch(folder), archiveName(platform(name))), name);
    return scratch(folder);
  };

  it("meets krew's rules with all five platforms, each with its own archive and checksum", () => {
    const directory = withArchives("all", NAMES);
    writeManifest(directory, { baseURL: "https://downloads.example.com/v1/", complete: true });
    const { metadata, spec } = readKrewManifest(join(directory, "network-inspect.yaml"));
    assert.deepEqual([metadata.name, spec.version], ["network-inspect", `v${version}`]);
    const expected = NAMES.map((name) => ({
      selector: { matchLabels: platform(name) },
      uri: `https://downloads.example.com/v1/kubectl-network-inspect_${version}_${name}.${name.startsWith("win") ? "zip" : "tar.gz"}`,
      sha256: createHash("sha256").update(name).digest("hex"),
      bin: executableName(platform(name)),
    }));
    assert.deepEqual(spec.platforms, expected);
    assert.equal(
      readFileSync(join(directory, "checksums.txt"), "utf8"),
      expected.map(({ sha256, uri }) => `${sha256}  ${uri.split("/").at(-1)}\n`).join(""),
    );
  });

  it("lists only this version's archives, and says that its addresses are placeholders", () => {
    const directory = withArchives("one", ["darwin_arm64"]);
    writeFileSync(join(directory, "kubectl-network-inspect_0.0.1_linux_amd64.tar.gz"), "old");
    writeManifest(directory, {});
    const path = join(directory, "network-inspect.yaml");
    assert.deepEqual(
      readKrewManifest(path).spec.platforms.map(({ selector }) => selector.matchLabels),
      [platform("darwin_arm64")],
    );
    assert.match(readFileSync(path, "utf8"), /^# Each uri is a placeholder/);
    assert.throws(() => writeManifest(directory, { complete: true }), /lacks .*linux_amd64/);
  });

  it("has the platforms that the release workflow builds", () => {
    const workflow = yaml.load(readFileSync(".github/workflows/release.yaml", "utf8"));
    assert.deepEqual(
      workflow.jobs.package.strategy.matrix.include.map((job) => job.platform),
      NAMES,
    );
  });

  it("gets a zip for Windows", async () => {
    const archive = scratch(archiveName(platform("windows_amd64")));
    scratch("program.exe", "MZ");
    await pack(archive, scratch(), ["program.exe"]);
    assert.equal(readFileSync(archive, "latin1").slice(0, 2), "PK");
    await unpack(archive, withArchives("unzipped", []));
    assert.equal(readFileSync(join(scratch("unzipped"), "program.exe"), "utf8"), "MZ");
  });
});
