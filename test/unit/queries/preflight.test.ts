import assert from "node:assert/strict";
import { assertRefused, cli, parseReport, useScratch } from "../../support/cli.ts";
import { asYAML } from "../../support/dumps.ts";
import { dualStackHeadless, list, service, serviceCIDR } from "../../support/objects.ts";
import { manifest } from "../../support/service-shapes.ts";

// test/apiserver/preflight.test.ts compares the predictions with real apiservers. This is about the command.
describe("preflight", () => {
  const scratch = useScratch();
  const [selector, ports] = [{ app: "web" }, [{ port: 80 }]];
  const applied = (spec) => ({
    annotations: { "kubectl.kubernetes.io/last-applied-configuration": JSON.stringify({ spec }) },
  });
  const BASE = [service("kubernetes", ["10.96.0.1"]), serviceCIDR(["10.96.0.0/16", "fd00:96::/112"])];
  const run = (objects, stdin, ...args) =>
    cli(["preflight", "-", "-f", scratch("cluster", list(objects)), ...args], {
      stdin: typeof stdin === "string" ? stdin : asYAML(stdin),
    });
  const predicted = async (objects, spec, ...args) => {
    const { code, services } = parseReport(await run(objects, manifest("web", spec), "-ojson", ...args));
    return { code, ...services[0] };
  };
  const toExternalName = { type: "ExternalName", externalName: "db.example.com" };

  it("shows before and after, with what is released and wiped", async () => {
    const spec = { type: "NodePort", selector, ports };
    const live = service(
      "web",
      ["10.96.0.5"],
      { ...spec, ports: [{ port: 80, nodePort: 30080 }], externalTrafficPolicy: "Cluster" },
      applied(spec),
    );
    const { code, stdout } = await run([...BASE, live], manifest("web", { ...toExternalName, ports }));
    assert.equal(code, 0);
    assert.match(stdout, /^ {2}type +NodePort +ExternalName\n {2}clusterIPs +10.96.0.5 +-$/m);
    assert.match(
      stdout,
      /ClusterIPs: releases 10.96.0.5\n {2}Node ports: releases 30080\n {2}Wiped: clusterIP, clusterIPs, ipFamilies, ipFamilyPolicy,\s+externalTrafficPolicy,\s+ports\[\].nodePort/,
    );
  });

  it("tells what is kept from what is allocated", async () => {
    const change = await predicted([...BASE, service("web", ["10.96.0.5"])], {
      type: "NodePort",
      ports,
      ipFamilyPolicy: "PreferDualStack",
    });
    assert.deepEqual(
      [change.clusterIPs, change.nodePorts.allocated],
      [{ kept: ["10.96.0.5"], allocated: ["new IPv6"], released: [] }, ["new"]],
    );
  });

  const NO_EFFECT = {
    "clusterIP: None": [["None"], { clusterIP: "None" }, /stays headless/],
    "a dual-stack policy": [
      ["10.96.0.5", "fd00:96::5"],
      { ipFamilyPolicy: "RequireDualStack" },
      /keeps RequireDualStack/,
    ],
    "the other primary family": [["fd00:96::5"], { ipFamilies: ["IPv6"] }, /keeps IPv6/],
  };
  for (const [dropped, [ips, fields, reason]] of Object.entries(NO_EFFECT)) {
    it(`exits 1 where deleting ${dropped} has no effect`, async () => {
      const change = await predicted(
        [...BASE, service("web", ips, { selector }, applied({ selector, ports, ...fields }))],
        { selector, ports },
      );
      assert.deepEqual([change.code, change.outcome], [1, "no-effect"]);
      assert.match(change.reason, reason);
    });
  }

  it("does not mind that an unpinned IP stays", async () => {
    const change = await predicted(
      [...BASE, service("web", ["10.96.0.5"], {}, applied({ ports, clusterIP: "10.96.0.5" }))],
      { ports },
    );
    assert.deepEqual([change.code, change.clusterIPs.kept], [0, ["10.96.0.5"]]);
  });

  const REFUSALS = {
    "a changed IP": [{ clusterIP: "10.97.0.6" }, /may not change once set[^]*Keep clusterIPs: \[10.96.0.5\]/],
    "becoming headless": [{ clusterIP: "None" }, /cannot become headless[^]*delete the Service/],
    "a misspelt field": [{ clusterIp: "None" }, /no field "clusterIp"[^]*Spell it clusterIP/],
    "a family that the cluster lacks": [{ ipFamilyPolicy: "RequireDualStack" }, /has no IPv6 Service range/],
  };
  for (const [situation, [fields, message]] of Object.entries(REFUSALS)) {
    it(`gives the reason and the way round for ${situation}`, async () => {
      const { code, outcome, reason, wayRound } = await predicted(
        [service("web", ["10.96.0.5"])],
        { ports, ...fields },
        "--service-cidr=10.96.0.0/16",
      );
      assert.deepEqual([code, outcome], [1, "refused"]);
      assert.match(`${reason} ${wayRound}`, message);
    });
  }

  it("knows the panic by release, and that its safe sequence works", async () => {
    const objects = [...BASE, dualStackHeadless("web")];
    const outcomes = async (version, ...specs) => {
      const stdin = specs.map((spec) => asYAML(manifest("web", spec))).join("---\n");
      return parseReport(await run(objects, stdin, "-ojson", `--server-version=${version}`))
        .services.map(({ outcome }) => outcome)
        .join();
    };
    for (const version of ["1.20.11", "1.21.5", "1.22.2"])
      assert.equal(await outcomes(version, toExternalName), "panic");
    for (const version of ["1.20.12", "1.21.6", "1.22.3", "1.34"])
      assert.equal(await outcomes(version, toExternalName), "changed");
    assert.equal(
      await outcomes("1.21.2", { clusterIP: "None", ipFamilyPolicy: "SingleStack" }, toExternalName),
      "changed,changed",
    );
    assert.match(
      (await predicted(objects, toExternalName)).notes[0],
      /as old as 1.21.2 \(pass --server-version\), it fails: this release panics/,
    );
  });

  it("does not guess at what the cluster hides", async () => {
    const objects = [
      service("kubernetes", ["10.96.0.1"]),
      service("web", ["10.96.0.5"], { ports: [{ name: "a", port: 53 }] }),
    ];
    const doubts = [
      [{ ipFamilyPolicy: "RequireDualStack" }, /has an IPv6 Service range \(pass --service-cidr\), it succeeds/],
      [{ type: "NodePort", ports: [{ name: "a", port: 53, nodePort: 8080 }] }, /usual 30000 to 32767/],
      [
        {
          ports: [
            { name: "a", port: 53 },
            { name: "b", port: 53, protocol: "UDP" },
          ],
        },
        /merges ports by number alone/,
      ],
    ];
    for (const [spec, note] of doubts) {
      const { code, outcome, notes } = await predicted(objects, spec);
      assert.deepEqual([code, outcome], [3, "unknown"]);
      assert.match(notes[0], note);
    }
  });

  it("is unsure of a Helm release with a port that only kubectl apply would keep", async () => {
    const live = (labels) => service("web", ["10.96.0.5"], { ports: [{ name: "http", port: 80 }] }, { labels });
    const spec = { ports: [{ name: "http", port: 8080 }] };
    const [plain, helms] = [
      await predicted([...BASE, live()], spec),
      await predicted([...BASE, live({ "app.kubernetes.io/managed-by": "Helm" })], spec),
    ];
    assert.deepEqual(
      [plain.code, plain.reason, helms.code, helms.outcome],
      [1, "ports 8080 and 80 have one name", 3, "unknown"],
    );
    assert.match(helms.notes[0], /helm upgrade removes that/);
  });

  it("removes a selector's key that is null, and sees no change in ports that have none", async () => {
    const dns = [
      { name: "a", port: 53, protocol: "UDP" },
      { name: "b", port: 53 },
    ];
    const live = service("web", ["10.96.0.5"], { selector, ports: dns.map((port) => ({ ...port, targetPort: 53 })) });
    const { outcome, after } = await predicted([...BASE, live], { selector: { app: null, tier: "db" }, ports: dns });
    assert.deepEqual([outcome, after.selector], ["changed", { tier: "db" }]);
  });

  it("tells before from after where long selectors leave no room for columns", async () => {
    const long = (value) => ({ "app.kubernetes.io/instance": `kube-prometheus-${value}` });
    const stdin = asYAML(manifest("web", { ports, selector: long("new") }));
    const cluster = scratch("cluster", list([...BASE, service("web", ["10.96.0.5"], { selector: long("old") })]));
    const { stdout } = await cli(["preflight", "-", "-f", cluster], { stdin, columns: 80 });
    assert.match(stdout, /^ {2}type: ClusterIP\n[^]*selector before: .*-old\n {2}selector after: .*-new$/m);
  });

  it("takes what helm template prints, and passes over other kinds", async () => {
    const others = [
      { apiVersion: "apps/v1", kind: "Deployment" },
      { apiVersion: "serving.knative.dev/v1", kind: "Service" },
    ];
    const stdin = [
      "# Source: empty.yaml\n",
      "kind: ConfigMap\ndata: {a: b, a: b}\n",
      "kind: Secret\nstringData: !sealed {a: !!binary aGk=, b: !vault x, c: !!float 1, d: !!set [e]}\n",
      ...[...others, manifest("a", { ports }, "shop"), manifest("b", { ports })].map(asYAML),
    ]
      .map((text) => `---\n${text}`)
      .join("");
    const { services } = parseReport(await run(BASE, stdin, "-ojson"));
    assert.deepEqual(
      services.map(({ object, outcome }) => `${object.namespace}/${object.name} ${outcome}`),
      ["shop/a created", "default/b created"],
    );
    assert.equal((await run(BASE, others[0])).stderr, "The manifests hold no Service.\n");
  });

  it("refuses bad input", async () => {
    assertRefused(await cli(["preflight", "-f", "svc.yaml"]), /-f is the cluster's saved state[^]*preflight svc\.yaml/);
    assertRefused(await cli(["preflight"]), /needs a manifest/);
    assertRefused(await cli(["preflight", "-", "-f", "-"]), /only once/);
    assertRefused(await cli(["preflight", scratch("absent")]), /cannot read .*absent.*\nCheck the manifest's path/);
    assertRefused(await run(BASE, ""), /standard input is empty\nCorrect the manifest/);
    assertRefused(await run(BASE, "# web\nmetadata: {name: a}\n"), /at line 2, a document has no kind/);
    assertRefused(
      await run(BASE, manifest("a", { ports }, "shop"), "-n", "other"),
      /of namespace "shop", not that of -n/,
    );
    assertRefused(await run([], manifest("a", { ports })), /the input holds no Services/);
  });
});
