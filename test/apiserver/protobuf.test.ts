import assert from "node:assert/strict";
import fc from "fast-check";
import { IPAddress } from "../../src/resources/core/ip-address.ts";
import { Pod } from "../../src/resources/core/pod.ts";
import { RESOURCES } from "../../src/resources/index.ts";
import { peekToken, protobufList } from "../../src/sources/live/protobuf-envelope.ts";
import { SyntaxFault } from "../../src/util/syntax.ts";
import { ControlPlane } from "../cluster/control-plane.ts";
import { DEFAULT_RELEASE, RELEASES } from "../cluster/tools.ts";
import { SEED } from "../support/arbitraries.ts";
import { gateway } from "../support/connections/middlemen.ts";
import { backend, ofNginx, site } from "../support/entry-cluster.ts";
import { RICH_OBJECTS } from "../support/rich-objects.ts";
import { resourceOfRaw } from "../support/snapshots.ts";
import { useReal } from "../support/tiers.ts";

const INGRESSES = [
  site(
    "paths",
    { "/": "web", "Exact /api": "api:http", "ImplementationSpecific /old/.*": "web:8080" },
    { annotations: ofNginx({ "rewrite-target": "/" }), address: "203.0.113.20", defaultBackend: backend("web") },
  ),
  site("bucket", {}, { defaultBackend: { resource: { apiGroup: "example.com", kind: "Bucket", name: "assets" } } }),
];

for (const release of RELEASES) {
  describe(`the protobuf of apiserver ${release}`, function () {
    this.timeout(120_000);
    let plane, port;
    // The older releases of these do not serve IPAddresses by default.
    const kinds = RESOURCES.filter((each) => each.protobuf && (each !== IPAddress || release === DEFAULT_RELEASE));
    const seed = [...RICH_OBJECTS, ...INGRESSES].filter((raw) => kinds.includes(resourceOfRaw(raw)));
    useReal(async () => (plane = await ControlPlane.onLoopback({ release, seed })));
    before(async () => (port = await gateway(plane, { token: "admin-token" })));
    const download = async (path, group = "") => {
      const headers = { Accept: "application/vnd.kubernetes.protobuf" };
      const base = group === "" ? "api" : `apis/${group}`;
      return Buffer.from(await (await fetch(`http://127.0.0.1:${port}/${base}/v1/${path}`, { headers })).arrayBuffer());
    };

    for (const { apiName: resource, group, protobuf, decode } of kinds) {
      it(`gives the ${resource} that its JSON does`, async () => {
        const decoded = (items) => [...items].map((item) => decode(item));
        const expected = decoded((await plane.get(resource, "-A")).items);
        assert.ok(expected.length >= 2);
        assert.deepEqual(decoded(protobufList(await download(resource, group), protobuf).items), expected);
      });
    }

    it("shows the next token at its start", async () => {
      const body = await download("pods?limit=1");
      assert.equal(peekToken(body.subarray(0, 300)), protobufList(body, Pod.protobuf).metadata.continue ?? "none");
    });

    it("is refused, or still whole, wherever it is cut", async () => {
      const body = await download("pods");
      const count = (bytes) => [...protobufList(bytes, Pod.protobuf).items].length;
      // Its last four bytes are two empty fields of the envelope.
      for (let end = 4; end < body.length - 4; end++) assert.throws(() => count(body.subarray(0, end)), SyntaxFault);
      assert.equal(count(body.subarray(0, -4)), count(body));
    });

    it("is read or refused whichever bytes are changed", async () => {
      const body = await download("pods");
      const changes = fc.array(fc.tuple(fc.integer({ min: 4, max: body.length - 1 }), fc.nat(255)), { minLength: 1 });
      const property = fc.property(changes, (edits) => {
        const changed = Buffer.from(body);
        for (const [at, value] of edits) changed[at] = value;
        try {
          peekToken(changed);
          return Array.isArray([...protobufList(changed, Pod.protobuf).items]);
        } catch (error) {
          return error instanceof SyntaxFault;
        }
      });
      fc.assert(property, { seed: SEED, numRuns: 500 });
    });
  });
}
