import assert from "node:assert/strict";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { parseXml } from "@rgrove/parse-xml";
import { assertRefused, brief, cli, parseReport, useScratch } from "../../support/cli.ts";
import { archiveOf, writeTree, zipOf } from "../../support/dumps.ts";
import { list, node, NOW, pod } from "../../support/objects.ts";

const HEALTHY = JSON.stringify(list([node("n1"), pod("web", ["10.244.0.5"])]));
const CLASHING = JSON.stringify(list(["a", "b"].map((name) => pod(`shop/${name}`, ["10.244.0.9"]))));
const FOUND = ["error pod-ip-duplicate shop/a", "error pod-ip-duplicate shop/b"];

/** How the files of each program start. */
const UNREADABLE = {
  "shop.json.xz": ["fd377a585a000004", "xz -d"],
  "shop.tar.xz": ["fd377a585a000004", "xz -d"],
  "shop.json.zst": ["28b52ffd64", "zstd -d"],
  "shop.json.bz2": ["425a6839314159265359", "bzip2 -d"],
  "shop.7z": ["377abcaf271c0004", "7z x"],
  renamed: ["fd377a585a000004", "xz -d"],
  "shop.tar": ["73686f7000000000", "the program that made it"],
};

describe("archives", () => {
  const scratch = useScratch();
  let count = 0;
  const run = (path, ...args) => cli(["all", "-ojson", "--as-of", NOW, "-f", path, ...args]);
  const beside = (files) => writeTree(scratch(`folder-${count++}`), { "healthy.json": HEALTHY, ...files });

  it("in zip form are read in a folder, in other archives and under any name", async () => {
    const zip = zipOf({ "shop.json": CLASHING });
    const forms = [
      { "shop.zip": zip },
      { "shop.bin": zipOf({ "../dump\\shop.json": CLASHING, "__MACOSX/._shop.json": "\0" }, { level: 0 }) },
      { "ticket.tgz": await archiveOf({ "shop.zip": zip }) },
      { "ticket.zip": zipOf({ "shop.zip": zip, "empty.zip": zipOf({}) }) },
      { "ticket.zip": zipOf({ "shop.tgz": await archiveOf({ "shop.json.gz": gzipSync(CLASHING) }) }) },
    ];
    for (const files of forms) {
      const report = parseReport(await run(beside(files)));
      assert.deepEqual([brief(report), report.notes], [FOUND, []]);
    }
  });

  it("in zip form are refused wherever they are cut, and if a byte has changed", async () => {
    const zip = zipOf({ "shop.json": CLASHING }, { level: 0 });
    for (let end = 4; end < zip.length; end += 61)
      assertRefused(
        await run(beside({ "shop.zip": zip.subarray(0, end) })),
        /shop\.zip is a zip archive that is damaged/,
      );
    const changed = Buffer.from(zip.toString("latin1").replace("10.244.0.9", "10.244.0.8"), "latin1");
    assertRefused(await run(scratch("shop.zip", changed)), /shop\.json in .*shop\.zip is damaged in its zip archive/);
  });

  it("in zip form name a password as the cause", async () => {
    const zip = zipOf({ "shop.json": CLASHING });
    const FLAGS_IN_DIRECTORY = 8;
    zip[zip.indexOf("PK\x01\x02") + FLAGS_IN_DIRECTORY] |= 1;
    assertRefused(await run(scratch("shop.zip", zip)), /shop\.zip is a zip archive with a password/);
    assert.equal((await run(beside({ "shop.zip": zip }))).code, 3);
  });

  for (const [name, [start, command]] of Object.entries(UNREADABLE)) {
    it(`such as ${name} are named with the way to unpack them, and never give exit code 0`, async () => {
      const content = Buffer.from(start, "hex");
      const says = new RegExp(`${name}.* is packed [^]*unpack it with ${command}`);
      assertRefused(await run(scratch(name, content)), says);
      assertRefused(await run(writeTree(scratch(`only-${name}`), { [name]: content })), says);
      for (const files of [{ [name]: content }, { "ticket.zip": zipOf({ [name]: content }) }]) {
        const { code, stderr, notes, unread } = parseReport(await run(beside(files)));
        assert.equal(code, 3);
        for (const text of [stderr, notes.join(), unread[0].reason]) assert.match(text, says);
      }
    });
  }

  it("that are unread count as a failed read in every command, and in a snapshot", async () => {
    const folder = beside({ "shop.json.xz": Buffer.from(UNREADABLE.renamed[0], "hex") });
    assert.equal((await run(folder, "--allow-partial")).code, 0);
    assert.equal((await cli(["ip", "10.244.0.9", "-f", folder])).code, 3);
    assertRefused(await cli(["services", "-f", folder]), /holds no Services \(.*shop\.json\.xz is packed with xz/);
    const junit = await cli(["all", "-ojunit", "-f", folder]);
    assert.equal(parseXml(junit.stdout).root.attributes.errors, "1");

    const snapshot = await cli(["snapshot", "-f", folder]);
    const [direct, later] = [await run(folder), await run(scratch("snapshot.json", snapshot.stdout))].map(parseReport);
    assert.deepEqual([snapshot.code, later.code, later.notes], [3, 3, direct.notes]);
  });

  it("of logs are passed over in silence", async () => {
    const xz = Buffer.from(UNREADABLE.renamed[0], "hex");
    const { code, notes } = parseReport(await run(beside({ "kubelet.log.1.xz": xz, "var/log/messages-1.xz": xz })));
    assert.deepEqual([code, notes], [0, []]);
  });

  it("are not mistaken for text that has tar's mark in the same place", async () => {
    const before = JSON.stringify(node("mustard", [], { labels: { a: "" } })).replace('"name":"mustard",', "");
    const withName = (padding) => before.replace('"metadata":{', `"metadata":{${" ".repeat(padding)}"name":"mustard",`);
    const text = withName(257 - withName(0).indexOf("ustar"));
    assert.equal(text.indexOf("ustar"), 257);
    assert.deepEqual(parseReport(await run(scratch("node.json", text))).inspected, { Node: 1 });
  });

  it("and folders behind a link are named if they are not read", async () => {
    const folder = beside({ "inside/notes.txt": "" });
    symlinkSync(writeTree(scratch("elsewhere"), { "shop.json": CLASHING }), join(folder, "shop"));
    symlinkSync(join(folder, "inside"), join(folder, "alias"));
    symlinkSync("absent", join(folder, "pods.json"));
    const { notes } = parseReport(await run(folder));
    assert.match(
      notes.join(),
      /^The input is incomplete: \S*pods\.json and \S*shop are links that were not followed\.$/,
    );
  });
});
