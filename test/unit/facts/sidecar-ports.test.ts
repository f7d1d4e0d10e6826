import assert from "node:assert/strict";
import { brief, reportOn, savedObjects } from "../../support/cli.ts";
import { backend, componentPod, endpoint, endpoints, node, selecting, slice } from "../../support/objects.ts";

const PORTS = [{ name: "http", containerPort: 8080 }];
const web = selecting({ ports: [{ port: 80, targetPort: "http" }] });
const withSidecar = (spec = {}) =>
  backend("a", ["10.244.0.5"], {
    spec: { initContainers: [{ name: "proxy", restartPolicy: "Always", ports: PORTS }], ...spec },
  });
const kubelet = (version) => node("n1", undefined, { version });
const apiserver = (tag) => componentPod("kube-apiserver", { tag, name: `apiserver-${tag}` });
const sliceWith = (ports) => ({ ...slice("web", [endpoint("10.244.0.5", "a")]), ports });
const OMITTED = "warning service-backend-omitted web";

describe("a target port that only a sidecar names", () => {
  const situations = {
    "a server of 1.32": ["left out", [kubelet("v1.32.0")], "--server-version=1.32.9"],
    "a server of 1.33": ["served", [kubelet("v1.30.0")], "--server-version=1.33.0"],
    "an apiserver's pod of 1.31": ["left out", [kubelet("v1.31.4"), apiserver("v1.31.4")]],
    "apiservers of 1.32 and 1.33": ["unknown", [kubelet("v1.32.0"), apiserver("v1.32.0"), apiserver("v1.33.0")]],
    "a slice without the port": ["left out", [kubelet("v1.31.4"), sliceWith(null)]],
    "a slice with the port": ["served", [kubelet("v1.31.4"), sliceWith([{ port: 8080 }])]],
    "only a kubelet of 1.33": ["served", [kubelet("v1.33.0")]],
    "only a kubelet of 1.30": ["unknown", [kubelet("v1.30.0")]],
    "only a kubelet of 1.29": ["left out", [kubelet("v1.29.4")]],
  };
  for (const [situation, [fate, others, ...args]] of Object.entries(situations)) {
    it(`is ${fate} with ${situation}, in a file and in its snapshot`, async () => {
      const objects = [web, withSidecar(), ...others];
      for (const input of [objects, await savedObjects(objects)]) {
        const report = await reportOn(input, ["services", "--rule=service-backend-omitted", ...args]);
        assert.deepEqual(brief(report), fate === "left out" ? [OMITTED] : []);
        assert.equal(/sidecar.*--server-version/.test(report.notes.join()), fate === "unknown");
      }
    });
  }

  it("is served on any release if a container names it too", async () => {
    const both = withSidecar({ containers: [{ name: "main", ports: PORTS }] });
    assert.deepEqual(brief(await reportOn([web, both], ["services", "--server-version=1.31.4"])), []);
  });

  it("has to be in Endpoints from 1.32, and need not be if the release is unknown", async () => {
    const objects = [web, withSidecar(), kubelet("v1.31.0"), endpoints("web", {})];
    const found = async (...args) =>
      brief(await reportOn(objects, ["services", "--rule=service-endpoint-missing", ...args]));
    assert.deepEqual(await found("--server-version=1.31.4"), []);
    assert.deepEqual(await found("--server-version=1.32.0"), ["error service-endpoint-missing web"]);
    assert.deepEqual(await found(), []);
  });

  it("leads to no port in an explanation before 1.33", async () => {
    const target = async (release) => {
      const { backends } = await reportOn(
        [web, withSidecar()],
        ["explain", "service/web", `--server-version=${release}`],
      );
      return backends[0].ports[0].targetPort;
    };
    assert.deepEqual([await target("1.32.3"), await target("1.33.0")], [undefined, 8080]);
  });
});
