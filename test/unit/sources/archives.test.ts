import assert from "node:assert/strict";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { parseXml } from "@rgrove/parse-xml";
import { assertRefused, brief, cli, parseReport, useScratch } from "../../support/cli.ts";
import { archiveOf, tarOf, unreadIn, writeTree, zipOf } from "../../support/dumps.ts";
import { list, node, NOW, pod, service } from "../../support/objects.ts";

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
  "shop.tar": ["73686f7000000000", "the program that made it"],
};

const XZ = Buffer.from(UNREADABLE["shop.json.xz"][0], "hex");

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

  it("in zip form are noticed wherever they are cut, and if a byte has changed", async () => {
    const zip = zipOf({ "shop.json": CLASHING }, { level: 0 });
    for (let end = 4; end < zip.length; end += 61) {
      assertRefused(await run(scratch("shop.zip", zip.subarray(0, end))), /shop\.zip is a zip archive that is damaged/);
      assert.equal((await run(beside({ "shop.zip": zip.subarray(0, end) }))).code, 3);
    }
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
        const { code, stderr, unread } = parseReport(await run(beside(files)));
        assert.equal(code, 3);
        for (const text of [stderr, unread[0].reason]) assert.match(text, says);
      }
    });
  }

  it("that are unread count as a failed read in every command, and in a snapshot", async () => {
    const folder = beside({ "shop.json.xz": XZ });
    assert.equal((await run(folder, "--allow-partial")).code, 0);
    assert.equal((await cli(["ip", "10.244.0.9", "-f", folder])).code, 3);
    assertRefused(await cli(["services", "-f", folder]), /holds no Services \(.*shop\.json\.xz is packed with xz/);
    const junit = await cli(["all", "-ojunit", "-f", folder]);
    assert.equal(parseXml(junit.stdout).root.attributes.errors, "1");

    const snapshot = await cli(["snapshot", "-f", folder]);
    const [direct, later] = [await run(folder), await run(scratch("snapshot.json", snapshot.stdout))].map(parseReport);
    assert.deepEqual([snapshot.code, later.code, later.unread], [3, 3, direct.unread]);
  });

  it("that were not downloaded whole give exit code 3", async () => {
    const BROKEN = {
      "bundle.tar.gz": "",
      "bundle.zip": "<html><body>Sign in</body></html>",
      "dump.txt.gz": gzipSync(CLASHING).subarray(0, 40),
    };
    for (const [name, content] of Object.entries(BROKEN)) {
      const { code, unread } = parseReport(await run(beside({ [name]: content })));
      assert.deepEqual([code, unread.length], [3, 1], name);
      assert.match(unread[0].reason, /get it again/);
    }
    assert.deepEqual(brief(parseReport(await run(beside({ "unzipped.json.gz": CLASHING })))), FOUND);
  });

  it("whose names say nothing are passed over in silence", async () => {
    const files = Object.fromEntries(["a", "b", "c", "d", "e"].map((name) => [`policy/${name}/cil`, XZ]));
    const { code, notes } = parseReport(await run(beside({ ...files, "lib/bridge.ko.xz": XZ })));
    assert.deepEqual([code, notes], [0, []]);
  });

  it("that are unread make a prediction unknown", async () => {
    const wanted = { apiVersion: "v1", kind: "Service", metadata: { name: "db" }, spec: { ports: [{ port: 80 }] } };
    const predicted = async (files) => {
      const folder = beside({ "services.json": JSON.stringify(service("web", ["10.96.0.5"])), ...files });
      return parseReport(await cli(["preflight", scratch("db.json", wanted), "-ojson", "-f", folder]));
    };
    assert.equal((await predicted({})).services[0].outcome, "created");
    const result = await predicted({ "more.json.xz": XZ });
    assert.deepEqual([result.code, result.services[0].outcome], [3, "unknown"]);
    assert.match(result.stderr, /more\.json\.xz is packed with xz/);
  });

  it("and text are read in a folder that itself lies among logs", async () => {
    const files = { "healthy.json": HEALTHY, "shop.txt": `From Dana\n${CLASHING}` };
    const folder = writeTree(scratch("var/log/ticket"), files);
    assert.deepEqual(brief(parseReport(await run(folder))), FOUND);
    assert.equal((await run(writeTree(scratch("var/log/other"), { "healthy.json": HEALTHY, "shop.xz": XZ }))).code, 3);
  });

  it("of logs are passed over in silence", async () => {
    const { code, notes } = parseReport(await run(beside({ "kubelet.log.1.xz": XZ, "var/log/messages-1.xz": XZ })));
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
    const report = parseReport(await run(folder));
    assert.equal(report.code, 3);
    assert.match(
      unreadIn(report),
      /^\S*pods\.json is a broken link; \S*shop is a link to a directory that was not read/,
    );
    const withTarget = parseReport(await run(folder, "-f", join(folder, "shop")));
    assert.deepEqual([brief(withTarget), withTarget.unread.length], [FOUND, 1]);
  });

  it("in zip form are read with bytes after their end, on disk and from a pipe", async () => {
    for (const surplus of ["\n", "\r\n", "\0".repeat(5000)]) {
      const zip = Buffer.concat([zipOf({ "shop.json": CLASHING }), Buffer.from(surplus)]);
      assert.deepEqual(brief(parseReport(await run(scratch("shop.zip", zip)))), FOUND);
      assert.deepEqual(brief(parseReport(await cli(["all", "-ojson", "-f", "-"], { stdin: zip }))), FOUND);
    }
  });

  describe("in tar form", () => {
    const BLOCK = 512;
    const files = { "healthy.json": HEALTHY, "shop.json": CLASHING, "app.log": "x".repeat(20_000) };

    it("give exit code 3 if they stop between two files, or go on with nothing but zeros", async () => {
      const tar = await tarOf(files);
      const start = tar.subarray(0, tar.indexOf("shop.json"));
      for (const broken of [start, gzipSync(start), Buffer.concat([start], tar.length)]) {
        const report = parseReport(await run(scratch("dump", broken)));
        assert.deepEqual([report.code, brief(report)], [3, []]);
        assert.match(unreadIn(report), /dump is a tar archive without its end/);
      }
    });

    it("are whole with any padding that tar gives them", async () => {
      const tar = await tarOf({ "healthy.json": HEALTHY, "web.json": JSON.stringify(service("web", ["10.96.0.5"])) });
      for (const blocks of [-1, 0, 19])
        assert.equal((await run(scratch("dump", Buffer.concat([tar], tar.length + blocks * BLOCK)))).code, 0);
    });

    it("give exit code 3 if they lack the pods, and end in a whole record of zeros", async () => {
      const tar = await tarOf({ "nodes.json": JSON.stringify(list([node("n1")])) });
      assert.equal((await run(scratch("dump", tar))).code, 0);
      const report = parseReport(await run(scratch("dump", Buffer.concat([tar], tar.length + 18 * BLOCK))));
      assert.equal(report.code, 3);
      assert.match(unreadIn(report), /zeros where further files may have been/);
    });

    it("have their contiguous files read", async () => {
      const tar = await tarOf(files, { type: "contiguous-file" });
      assert.deepEqual(brief(parseReport(await run(scratch("dump", tar)))), FOUND);
    });
  });
});
