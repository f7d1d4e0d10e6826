import assert from "node:assert/strict";
import { waitFor } from "../cluster/processes.ts";
import { DEFAULT_RELEASE, tool } from "../cluster/tools.ts";
import { brief, reportOn } from "../support/cli.ts";
import { createWithStatus, liveReport } from "../support/live.ts";
import { backend, node, selecting } from "../support/objects.ts";
import { useSharedControlPlane } from "../support/tiers.ts";

const RULES = "--rule=service-backend-omitted,service-endpoint-missing,service-endpoint-stale";
const sidecar = { name: "proxy", image: "none", restartPolicy: "Always", ports: [{ name: "http", containerPort: 90 }] };

for (const [release, isServed] of [
  ["1.29.4", false],
  [DEFAULT_RELEASE, true],
]) {
  describe(`the real controllers of ${release}`, function () {
    this.timeout(120_000);
    let plane, controller;
    // The controller has to stop before the objects are deleted, or it would write more.
    after(() => controller?.stop());
    useSharedControlPlane(release, (shared) => (plane = shared));

    it(`${isServed ? "find" : "miss"} a sidecar's named port, as the plugin says live and from files`, async () => {
      // This kubelet's release leaves open which controller the cluster has.
      await createWithStatus(
        plane,
        node("n1", undefined, { version: "v1.31.0" }),
        backend("a", ["10.244.0.5"], { spec: { initContainers: [sidecar] } }),
        selecting({ ports: [{ port: 80, targetPort: "http" }] }, {}, []),
      );
      controller = plane.workspace.start(
        "kube-controller-manager",
        [],
        [
          await tool("kube-controller-manager", release),
          `--kubeconfig=${plane.kubeconfig}`,
          "--leader-elect=false",
          "--secure-port=0",
          "--controllers=endpointslice-controller,endpoints-controller",
        ],
      );
      let items, slice, endpoints;
      await waitFor("the slice and the Endpoints", async () => {
        ({ items } = await plane.get("nodes,pods,services,endpointslices,endpoints"));
        slice = items.find((each) => each.kind === "EndpointSlice" && each.endpoints?.length > 0);
        endpoints = items.find(({ kind, metadata }) => kind === "Endpoints" && metadata.name === "web");
        return slice !== undefined && endpoints !== undefined;
      });
      const port = isServed ? 90 : undefined;
      assert.deepEqual([slice.ports?.[0]?.port, endpoints.subsets?.[0].ports[0].port], [port, port]);

      const expected = isServed ? [] : ["warning service-backend-omitted web"];
      const fromFile = async (objects, ...args) =>
        brief(await reportOn(objects, ["services", "--grace=0", RULES, ...args]));
      assert.deepEqual(brief(await liveReport(plane, "services", RULES)), expected);
      assert.deepEqual(await fromFile(items), expected);
      const withoutSlices = items.filter(({ kind }) => kind !== "EndpointSlice");
      assert.deepEqual(await fromFile(withoutSlices, `--server-version=${release}`), expected);
    });
  });
}
