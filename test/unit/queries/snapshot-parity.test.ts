import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { cli, useScratch } from "../../support/cli.ts";
import { backend, endpoints, list, node, selecting, service } from "../../support/objects.ts";
import { RICH_OBJECTS } from "../../support/rich-objects.ts";

const examples = readdirSync("examples").filter((name) => name.endsWith(".json"));
const restricted = service("web", ["10.96.0.5"], {
  type: "LoadBalancer",
  ports: [{ port: 80, protocol: "TCP", targetPort: 80, nodePort: 30080 }],
  loadBalancerSourceRanges: ["198.51.100.0/24"],
});

const INPUTS = {
  "objects that set every field": RICH_OBJECTS,
  "a load balancer with source ranges": [node("n1"), restricted],
  "Endpoints without slices": [
    node("n1"),
    selecting(),
    backend("a", ["10.244.0.5"]),
    endpoints("web", { "10.244.0.6": "b" }),
  ],
  ...Object.fromEntries(examples.map((name) => [name, JSON.parse(readFileSync(`examples/${name}`, "utf8")).items])),
};

/** Changes that between them keep, replace and drop each part of a stored Service. */
function manifestsFor({ metadata: { name, namespace }, spec }) {
  const { ports } = spec;
  const specs = [
    spec,
    { ports },
    { type: "ClusterIP", ports },
    { type: "LoadBalancer", ports },
    { type: "ExternalName", externalName: "example.com" },
  ];
  return specs.map((each) => ({ apiVersion: "v1", kind: "Service", metadata: { name, namespace }, spec: each }));
}

/** Each command that answers from objects, about each object. */
function questionsAbout(objects) {
  const named = ({ kind, metadata: { name, namespace } }) => [
    `${kind.toLowerCase()}/${name}`,
    ...(namespace ? ["-n", namespace] : []),
  ];
  const ofKind = (...kinds) => objects.filter(({ kind }) => kinds.includes(kind));
  return [
    { args: ["all"] },
    { args: ["ranges"] },
    ...["0.0.0.0/0", "::/0", "10.244.1.5"].map((address) => ({ args: ["ip", address] })),
    ...ofKind("Pod", "Node", "Service").map((each) => ({ args: ["explain", ...named(each)] })),
    ...ofKind("Node").map((each) => ({ args: ["explain", ...named(each), "--node-ip=::"] })),
    ...ofKind("Service")
      .flatMap(manifestsFor)
      .map((manifest) => ({ args: ["preflight", "-"], stdin: JSON.stringify(manifest) })),
  ];
}

describe("a file and its snapshot give the same answers", () => {
  const scratch = useScratch();

  for (const [title, objects] of Object.entries(INPUTS)) {
    it(`on ${title}`, async () => {
      const file = scratch("file.json", list(objects));
      const snapshot = scratch("snapshot.json", (await cli(["snapshot", "-f", file])).stdout);
      for (const { args, stdin } of questionsAbout(objects)) {
        const answer = async (path) => {
          const { code, stdout, stderr } = await cli([...args, "-f", path, "-o", "json"], { stdin });
          assert.notEqual(code, 2, stderr);
          return { code, ...JSON.parse(stdout), source: undefined };
        };
        assert.deepEqual(await answer(snapshot), await answer(file), `${args.join(" ")} ${stdin ?? ""}`);
      }
    });
  }

  it("where source ranges keep a load balancer from changing its type", async () => {
    const file = scratch("file.json", list([restricted]));
    const snapshot = scratch("snapshot.json", (await cli(["snapshot", "-f", file])).stdout);
    const stdin = JSON.stringify({ ...service("web", []), spec: { type: "NodePort", ports: [{ port: 80 }] } });
    const [change] = JSON.parse((await cli(["preflight", "-", "-f", snapshot, "-ojson"], { stdin })).stdout).services;
    assert.equal(change.outcome, "refused");
    assert.match(change.reason, /loadBalancerSourceRanges/);
  });
});
