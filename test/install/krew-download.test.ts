import assert from "node:assert/strict";
import { once } from "node:events";
import { mkdirSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { basename, join } from "node:path";
import { pack } from "../../scripts/release/archive.ts";
import { MANIFEST_FILE, writeManifest } from "../../scripts/release/manifest.ts";
import { archiveName, executableName } from "../../scripts/release/platform.ts";
import { fetchKrew, PLATFORMS } from "../cluster/krew.ts";
import { useScratch } from "../support/cli.ts";
import { useReal } from "../support/tiers.ts";

// Only this platform's executable can be built here, so each archive holds a text that names its platform.
describe("real krew, given the manifest of a whole release,", function () {
  this.timeout(60_000);
  const scratch = useScratch();
  const downloads = createServer(({ url }, response) => response.end(readFileSync(scratch(basename(url)))));
  let krew;

  useReal(async () => (krew = await fetchKrew()));
  before(async () => {
    for (const platform of PLATFORMS) {
      scratch(executableName(platform), `for ${platform.os}/${platform.arch}`);
      await pack(scratch(archiveName(platform)), scratch(), [executableName(platform)]);
    }
    await once(downloads.listen(0, "127.0.0.1"), "listening");
    writeManifest(scratch(), { baseURL: `http://127.0.0.1:${downloads.address().port}/v1`, complete: true });
  });
  after(() => void downloads.close());

  for (const { os, arch } of PLATFORMS) {
    it(`downloads and links the executable for ${os}/${arch}`, async () => {
      const home = scratch(`${os}-${arch}`);
      mkdirSync(home);
      await krew(home, ["install", "--manifest", scratch(MANIFEST_FILE)], { env: { KREW_OS: os, KREW_ARCH: arch } });
      const link = join(home, ".krew", "bin", `kubectl-network_inspect${os === "windows" ? ".exe" : ""}`);
      assert.equal(readFileSync(link, "utf8"), `for ${os}/${arch}`);
    });
  }
});
