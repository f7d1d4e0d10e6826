import assert from "node:assert/strict";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { SEED } from "../../support/arbitraries.ts";
import { assertRefused, brief, cli, parseReport, reportOn, useScratch } from "../../support/cli.ts";
import {
  archiveOf,
  asYAML,
  ciliumSysdump,
  filePerObject,
  insightsArchive,
  MISLEADING_LOG,
  mustGather,
  rancherBundle,
  sonobuoyResults,
  supportBundle,
  tarOf,
  typedList,
  unreadIn,
  untyped,
  writeTree,
  zipOf,
} from "../../support/dumps.ts";
import {
  backend,
  dualStackHeadless,
  endpoint,
  flannelNode,
  ipAddress,
  list,
  NOW,
  pod,
  selecting,
  service,
  serviceCIDR,
  slice,
} from "../../support/objects.ts";

const HEALTHY = [
  flannelNode("n1", ["10.244.1.0/24", "fd00:1::/64"], {
    addresses: ["192.0.2.1", "2001:db8::1"],
    nodeIP: "192.0.2.1,2001:db8::1",
  }),
  flannelNode("n2", ["10.244.2.0/24", "fd00:2::/64"]),
  backend("web-1", ["10.244.1.5", "fd00:1::5"], { hostIPs: ["192.0.2.1", "2001:db8::1"] }),
  backend("web-2", ["10.244.2.5", "fd00:2::5"], { on: "n2", hostIPs: ["192.0.2.2"] }),
  pod("logs/proxy", ["192.0.2.1", "2001:db8::1"], { hostNetwork: true }),
  selecting(),
  slice("web", [endpoint("10.244.1.5", "web-1"), endpoint("10.244.2.5", "web-2")]),
];
const OBJECTS = [...HEALTHY, pod("logs/agent", ["192.0.2.99"], { hostNetwork: true })];
const FOUND = ["error pod-host-network-ip logs/agent"];

describe("reading dumps", () => {
  const scratch = useScratch();
  let count = 0;
  const run = (path, ...args) => cli(["all", "-ojson", "--as-of", NOW, "-f", path, ...args]);
  const folder = (files) => writeTree(scratch(`dump-${count++}`), files);
  const unpacked = async (files, ...args) => parseReport(await run(folder(files), ...args));
  const skipsOf = ({ skipped }, id) => skipped.filter(({ rule }) => rule === id).map(({ code }) => code);

  const layouts = {
    "a must-gather": mustGather(OBJECTS),
    "a support bundle": supportBundle(OBJECTS),
    "an old support bundle, whose items lack their kind": supportBundle(OBJECTS, { isOld: true }),
    "a must-gather with a file for each object": filePerObject(OBJECTS),
    "a must-gather whose pods lie only beside their logs": Object.fromEntries(
      Object.entries(mustGather(OBJECTS)).filter(([path]) => !path.endsWith("/pods.yaml")),
    ),
    "a Rancher bundle": rancherBundle(OBJECTS),
    "Sonobuoy's results": sonobuoyResults(OBJECTS),
    "an old Sonobuoy's results": sonobuoyResults(OBJECTS, { isOld: true }),
    "a Cilium sysdump": ciliumSysdump(OBJECTS),
  };
  for (const [layout, files] of Object.entries(layouts)) {
    it(`finds in ${layout} what a clean file shows, unpacked, as a tar or zip archive and from a pipe`, async () => {
      const clean = await reportOn(OBJECTS);
      assert.deepEqual(brief(clean), FOUND);
      const results = [await run(folder(files))];
      for (const archive of [await archiveOf(files), zipOf(files)]) {
        results.push(await run(scratch("archive", archive)));
        results.push(await cli(["all", "-ojson", "--as-of", NOW, "-f", "-"], { stdin: archive }));
      }
      const outcome = ({ findings, inspected, skipped, notes }) => {
        // A layout that lists the pods of all namespaces also shows that kube-system has none, which a plain file cannot.
        const rules = skipped.map(({ rule }) => rule).filter((rule) => rule !== "node-agent-down");
        return { findings, inspected, notes, skipped: rules };
      };
      // The bundles that state the server's version let one more rule run.
      const withVersion = await reportOn(OBJECTS, ["all", "--server-version=1.21.2"]);
      const expected = Object.keys(files).some((path) => /.version[-.]/.test(path)) ? withVersion : clean;
      for (const result of results) assert.deepEqual(outcome(parseReport(result)), outcome(expected));
    });
  }

  it("reads a bundle inside another archive, and gzipped files", async () => {
    const inner = await archiveOf(supportBundle(HEALTHY));
    const ticket = await tarOf({
      "ticket/bundle.tgz": inner,
      "ticket/pod.gz": gzipSync(JSON.stringify(OBJECTS.at(-1))),
    });
    assert.deepEqual(brief(parseReport(await run(scratch("ticket.tar", ticket)))), FOUND);
  });

  for (const syntax of ["JSON", "YAML"]) {
    it(`passes over the logs between the ${syntax} lists of cluster-info dump`, async () => {
      const print = (kind) => {
        const items = typedList(
          kind,
          OBJECTS.filter((object) => object.kind === kind),
        );
        return syntax === "JSON" ? `${JSON.stringify(items, undefined, 4)}\n` : `---\n${asYAML(items)}`;
      };
      const marker = (edge, name) => `==== ${edge} logs for container main of pod default/${name} ====\n`;
      const log = `${marker("START", "a")}${"x".repeat(300_000)}\n${marker("END", "b")}${MISLEADING_LOG}${marker("END", "a")}`;
      const dump = print("Node") + log + log + print("Pod") + log;
      assert.deepEqual(brief(parseReport(await run(scratch("dump.txt", dump)))), FOUND);
      const ofOlderKubectl = parseReport(
        await run(scratch("dump.txt", `${dump}Cluster info dumped to standard output\n`)),
      );
      assert.deepEqual([brief(ofOlderKubectl), ofOlderKubectl.notes], [FOUND, []]);

      const lastLog = dump.length - log.length;
      for (const end of [lastLog + 30, lastLog + marker("START", "a").length, dump.length - 20]) {
        const cut = parseReport(await run(scratch("dump.txt", dump.slice(0, end))));
        assert.deepEqual(brief(cut), FOUND);
        assert.match(unreadIn(cut), /dump.txt is cut off within a container's log, so any later namespaces are not/);
      }
    });
  }

  it("takes the server's version from a bundle", async () => {
    for (const layout of [supportBundle, sonobuoyResults, ciliumSysdump])
      assert.deepEqual(brief(await unpacked(layout([dualStackHeadless("db")]))), [
        "info service-headless-conversion db",
      ]);
  });

  it("judges the pods of an Insights archive, but concludes nothing from those that it left out", async () => {
    for (const extension of [".json", ""]) {
      const report = await unpacked(insightsArchive(OBJECTS, extension));
      assert.deepEqual([brief(report), report.inspected, report.notes], [FOUND, { Pod: 4, Node: 2 }, []]);
      assert.deepEqual(skipsOf(report, "node-cidr-outside-cluster"), []);
      const { reason } = report.skipped.find(({ rule }) => rule === "pod-ip-duplicate");
      assert.equal(reason, "the input holds only some of the pods");
    }
  });

  it("reads a file that was copied out of a Rancher bundle", async () => {
    const files = Object.values(rancherBundle([...OBJECTS, { ...slice("idle", []), endpoints: null }]));
    const report = await unpacked(Object.fromEntries(files.map((text, index) => [`copy${index}.yaml`, text])));
    assert.deepEqual([brief(report), report.inspected, report.notes], [FOUND, (await reportOn(OBJECTS)).inspected, []]);
  });

  for (const hasLinks of [true, false]) {
    it(`reads the dump of a very old kubectl, which has no kinds, ${hasLinks ? "by" : "without"} selfLink`, async () => {
      const workload = { metadata: { name: "web" }, spec: { template: { spec: { containers: [] } } } };
      const print = (resource, items) => {
        const metadata = hasLinks ? { selfLink: `/api/v1/${resource}` } : {};
        return `${JSON.stringify({ metadata, items: items.map(untyped) }, undefined, 4)}\n`;
      };
      const ofKind = (kind) => OBJECTS.filter((object) => object.kind === kind);
      const dump = [
        print("nodes", ofKind("Node")),
        print("namespaces/default/events", []),
        print("namespaces/default/replicationcontrollers", [workload]),
        print("namespaces/default/services", ofKind("Service")),
        print("namespaces/default/pods", ofKind("Pod")),
        `==== START logs for default/web-1 ====\n${MISLEADING_LOG}==== END logs for default/web-1 ====\n`,
        "Cluster info dumped to .",
      ];
      const report = await unpacked({ "dump.txt": dump.join("") });
      assert.deepEqual([brief(report), report.inspected], [FOUND, { Pod: 4, Node: 2, Service: 1 }]);
    });
  }

  it("reads the dump of a kubectl that printed Go's own types, alone and in a folder", async () => {
    const goNames = { ip: "IP", uid: "UID" };
    const inGo = (value) => {
      if (Array.isArray(value)) return value.map(inGo);
      if (typeof value !== "object") return value;
      const entries = Object.entries(value).map(([key, child]) => [
        goNames[key] ?? key[0].toUpperCase() + key.slice(1),
        key === "selector" ? child : inGo(child),
      ]);
      return Object.fromEntries(entries);
    };
    const print = (resource, kind) => {
      const Items = OBJECTS.filter((object) => object.kind === kind).map(({ metadata, spec, status }) => {
        const { hostNetwork = false, ...rest } = spec ?? {};
        const unset = kind === "Pod" ? { securityContext: { hostNetwork }, hostname: "" } : { externalName: "" };
        return { ...metadata, Spec: inGo({ ...rest, ...unset }), Status: inGo(status) };
      });
      return JSON.stringify({ selfLink: `/api/v1/${resource}`, resourceVersion: "9", Items }, undefined, 4);
    };
    const dump = [print("nodes", "Node"), print("services", "Service"), print("pods", "Pod")].join("\n");
    for (const path of [scratch("dump.json", dump), folder({ "dump.txt": dump })]) {
      const report = parseReport(await run(path));
      assert.deepEqual([brief(report), report.inspected], [FOUND, { Pod: 4, Node: 2, Service: 1 }]);
    }
    assertRefused(await run(folder({ "dump.txt": dump.slice(0, 300) })), /dump\.txt is .*JSON/);
  });

  it("passes over stray files and links", async () => {
    const root = folder({
      "cluster.txt": `Flag --export has been deprecated\n${JSON.stringify(list(OBJECTS))}`,
      "README.md": "# Notes\n\nSave this:\n\n```yaml\napiVersion: v1\nkind: Pod\n```\n",
      "chart/service.yaml": "apiVersion: v1\nkind: Service\nmetadata:\n  name: {{ .Release.Name }}-web\n",
      "package.json": '{"name": "x", "items": ["a"]}',
      "kustomization.yaml": "metadata: {}\npatches:\n- target:\n    kind: Service\n",
      "deploy.yaml": asYAML({
        apiVersion: "v1",
        kind: "Service",
        metadata: { name: "new" },
        spec: { selector: { app: "web" } },
      }),
      "values.yaml": "a: [",
      "wide.txt": "NAME   READY\nweb    1/1\n",
      "photo.png": Buffer.from([0x89, 0x50, 0, 0]),
      "broken.gz": gzipSync("text").subarray(0, 12),
      "nodes.json": "",
      "._cluster.txt": "\0",
      "described.txt": `Name:  web\nAnnotations:  last-applied: ${JSON.stringify(OBJECTS.at(-1))}\n`,
      "podlogs/default/web/logs/main.txt": `dumping ${MISLEADING_LOG}`,
      "chart/services.yaml": "{{- range .Values.services }}\nkind: Service\nmetadata: {}\n{{- end }}\n",
    });
    symlinkSync(root, join(root, "circle"));
    symlinkSync("/absent", join(root, "dangling.json"));
    assert.deepEqual(brief(parseReport(await run(root))), FOUND);
    assertRefused(await run(folder({ "README.md": "Nothing." })), /the input holds no pods, nodes, Services/);
  });

  it("reads a list whose name ends in .log, but no log", async () => {
    const report = await unpacked({ "saved.log": JSON.stringify(list(OBJECTS)), "app.log": MISLEADING_LOG });
    assert.deepEqual([brief(report), report.notes], [FOUND, []]);
    const typed = ["Node", "Pod"].map((kind) => ({
      kind: `${kind}List`,
      items: OBJECTS.filter((each) => each.kind === kind),
    }));
    const session = `$ kubectl cluster-info dump\n${typed.map((each) => JSON.stringify(each)).join("\n")}`;
    assert.deepEqual(brief(await unpacked({ "session.log": session })), FOUND);
  });

  it("names the member that is damaged, and the place", async () => {
    const cut = (files, name, length) =>
      Object.fromEntries(
        Object.entries(files).map(([path, text]) => [path, path.endsWith(name) ? text.slice(0, length) : text]),
      );
    const bundle = cut(supportBundle(OBJECTS, { isOld: true }), "pods/default.json", 60);
    assertRefused(await run(folder(bundle)), /pods.default\.json is JSON that ends too early, at line \d/);
    assertRefused(
      await run(scratch("b.tgz", await archiveOf(bundle))),
      /pods\/default\.json in .*b\.tgz is JSON that ends/,
    );
    assertRefused(
      await run(folder(cut(mustGather(OBJECTS), "default/core/pods.yaml", -14))),
      /pods\.yaml: at line 2, .*cut short/,
    );
    assertRefused(
      await run(folder({ "any.txt": JSON.stringify(list(OBJECTS)).slice(0, 50) })),
      /any\.txt is JSON that ends/,
    );
    const json = JSON.stringify(list(OBJECTS), undefined, 2);
    for (const damaged of [
      json.slice(200),
      "\0".repeat(100) + json.slice(100),
      `$ cat more.json${JSON.stringify(list(OBJECTS))}`,
    ])
      assertRefused(await run(folder({ "more.json": damaged })), /more\.json/);
    const lacksNode = await unpacked(cut(mustGather(HEALTHY), "nodes/n1.yaml", 0));
    assert.deepEqual([lacksNode.code, lacksNode.passedOver], [3, []]);
    assert.match(unreadIn(lacksNode), /n1\.yaml is empty/);
    assertRefused(await run(folder({ "pods.json": "NAME   READY\n" })), /pods\.json is a table/);
  });

  it("refuses an archive wherever it is cut", async () => {
    const [packed, plain] = [await archiveOf(supportBundle(OBJECTS)), await tarOf(supportBundle(OBJECTS))];
    for (let end = 5; end < packed.length; end += 97)
      assertRefused(
        await run(scratch("cut.tgz", packed.subarray(0, end))),
        /cut\.tgz is gzip data that ends too early/,
      );
    for (const end of [1100, 5000])
      assertRefused(await run(scratch("cut.tar", plain.subarray(0, end))), /ends too early/);
  });

  it("refuses an archive that expands without measure, even in a log", async function () {
    this.timeout(20_000);
    const [header, zeros] = [
      await tarOf({ "a.log": Buffer.alloc(2 ** 26) }),
      gzipSync(Buffer.alloc(2 ** 26), { level: 9 }),
    ];
    const member = Buffer.concat([gzipSync(header.subarray(512, 1024)), zeros]);
    assertRefused(
      await run(scratch("bomb.tgz", Buffer.concat(Array(100).fill(member)))),
      /expands past the limit of 400 times/,
    );
  });

  describe("that lack something", () => {
    const without = (kind, namespace) =>
      HEALTHY.filter((object) => object.kind !== kind || object.metadata.namespace !== namespace);
    const otherSlice = slice("logs/other", []);

    it("leave a namespace without its file of slices unchecked, but not one whose file is empty", async () => {
      const objects = [...without("EndpointSlice", "default"), otherSlice];
      for (const files of [supportBundle(objects), mustGather(objects)]) {
        const report = await unpacked(files);
        assert.deepEqual([brief(report), skipsOf(report, "service-endpoint-missing")], [[], ["not-in-input"]]);
      }
      const more = { "cluster-resources/endpointslices/default.json": "[]" };
      assert.deepEqual(brief(await unpacked(supportBundle(objects, { more }))), ["error service-endpoint-missing web"]);
    });

    it("do not take an empty list for proof where the bundle records an error", async () => {
      const more = {
        "cluster-resources/pods/default.json": "[]",
        "cluster-resources/pods-errors.json": '{"default": "forbidden"}',
      };
      const report = await unpacked(supportBundle(without("Pod", "default"), { more }));
      assert.deepEqual([brief(report), skipsOf(report, "service-endpoint-stale")], [[], ["forbidden"]]);
    });

    it("take one namespace's slices, saved on their own, for that namespace alone", async () => {
      const saved = (...slices) =>
        unpacked({ a: JSON.stringify(list(without("EndpointSlice", "default"))), b: JSON.stringify(list(slices)) });
      const report = await saved(otherSlice);
      assert.deepEqual([brief(report), skipsOf(report, "service-endpoint-missing")], [[], ["not-in-input"]]);
    });

    const clean = JSON.stringify(list(HEALTHY));
    const UNUSABLE = {
      "a recorded failure": [
        supportBundle(HEALTHY, { more: { "cluster-resources/pods-errors.json": '{"blog": "forbidden"}' } }),
        /pods were forbidden when the input was saved/,
      ],
      "a bundle's empty file": [
        supportBundle(HEALTHY, { more: { "cluster-resources/pods/blog.json": "" } }),
        /blog.json is empty/,
      ],
      "a dump's empty file": [{ clean, "blog/pods.json": "" }, /pods.json is empty/],
      "a table": [{ clean, "pods-blog.json": "NAME   READY\n" }, /pods-blog.json is a table/],
      "kubectl's error": [{ clean, "blog_svc.yaml": "Error from server (Forbidden): no\n" }, /blog_svc.yaml is/],
    };
    for (const [unusable, [files, says]] of Object.entries(UNUSABLE)) {
      it(`say so of ${unusable}, in a report and in an answer`, async () => {
        const root = folder(files);
        const report = parseReport(await run(root));
        assert.equal(report.code, 3);
        assert.match(unreadIn(report), says);
        const { stdout } = await cli(["ip", "10.244.1.99", "-f", root]);
        assert.match(stdout, /^Nothing that was read holds/);
        assert.match(stdout.replaceAll(/\s+/g, " "), says);
      });
    }

    it("do not take single pods, or one page of a list, for all of a namespace", async () => {
      const files = Object.entries(mustGather(HEALTHY)).filter(([path]) => !/default\/core\/pods|web-2/.test(path));
      const page = { ...typedList("Pod", [HEALTHY[2]]), metadata: { continue: "more" } };
      const paged = { a: JSON.stringify(page), b: JSON.stringify(list(without("Pod", "default"))) };
      for (const input of [Object.fromEntries(files), paged]) {
        const report = await unpacked(input, "-n", "default");
        assert.deepEqual(
          [brief(report), report.inspected.Pod, skipsOf(report, "service-endpoint-stale")],
          [[], 1, ["not-in-input"]],
        );
      }
    });
  });

  describe("that are redacted", () => {
    const ADDRESS = /\d+\.\d+\.\d+\.\d+|(?:fd00|2001):[\da-f:]+/g;

    it("leave rules on addresses unchecked, and run the others", async () => {
      const twins = ["a", "b"].map((name, n) =>
        service(name, [`10.96.1.${n + 1}`], { type: "NodePort", ports: [{ nodePort: 30001 }] }),
      );
      const files = Object.entries(supportBundle([...OBJECTS, ...twins])).map(([path, text]) => [
        path,
        text.replace(/\d+(\.\d+){3}/g, "***HIDDEN***"),
      ]);
      const report = await unpacked(Object.fromEntries(files));
      assert.deepEqual(brief(report), [
        "error service-node-port-duplicate a",
        "error service-node-port-duplicate b",
        "info service-slice-ports a",
        "info service-slice-ports b",
      ]);
      assert.match(report.skipped.find(({ rule }) => rule === "pod-host-network-ip").reason, /redacted/);
    });

    it("give no finding with the masks of must-gather-clean, Insights and people, or with hidden node names", async () => {
      const text = JSON.stringify(HEALTHY);
      for (const masked of [
        text.replace(ADDRESS, (address, at) => `x-ipv${address.includes(":") ? 6 : 4}-0000${at}-x`),
        text.replace(ADDRESS, (address) =>
          address.includes(":") ? Array(8).fill("xxxx").join(":") : "xxx.xxx.xxx.xxx",
        ),
        text.replace(/\d+(\.\d+){3}/g, (address) => address.replace(/\d/g, "x")),
        text.replace(/(\d+)\.\d+\.\d+\.(\d+)/g, "$1.X.X.$2"),
        text.replace(ADDRESS, "<redacted>"),
        text.replaceAll(/"n[12]"/g, '"***HIDDEN***"'),
      ]) {
        const report = await reportOn(JSON.parse(masked));
        assert.deepEqual([brief(report), skipsOf(report, "pod-host-ip")], [[], ["not-in-input"]]);
      }
    });

    it("give no finding on a healthy cluster, whichever addresses are hidden", async () => {
      const records = [serviceCIDR(["10.96.0.0/16", "fd00:96::/112"]), ipAddress("10.96.0.5", "web")];
      const text = JSON.stringify([...HEALTHY, ...records]);
      const places = text.match(ADDRESS).map((_, index) => index);
      const property = fc.asyncProperty(fc.subarray(places), async (hidden) => {
        let index = 0;
        const objects = JSON.parse(
          text.replace(ADDRESS, (address) => (hidden.includes(index++) ? "***HIDDEN***" : address)),
        );
        assert.deepEqual(brief(await reportOn(objects, ["all", "--cluster-cidr=10.244.0.0/16,fd00::/30"])), []);
      });
      await fc.assert(property, { seed: SEED, numRuns: 200, examples: places.map((place) => [[place]]) });
    });
  });
});
