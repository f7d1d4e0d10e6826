import assert from "node:assert/strict";
import { formatPrometheusList } from "../../../src/output/formats/prometheus.ts";
import { cliOn, useScratch } from "../../support/cli.ts";
import { page, useFakeServer } from "../../support/connections/fake-server.ts";
import { flannelNode, node, NOW, pod, service } from "../../support/objects.ts";

const series = (text, name) => text.split("\n").filter((line) => line.startsWith(`network_inspect_${name}{`));
const metricsOn = (objects, ...args) => cliOn(objects, [...args, "--as-of", NOW, "-o", "prometheus"]);

describe("-o prometheus", () => {
  const scratch = useScratch();
  const against = useFakeServer();
  const clashing = (options) => [node("n1"), ...["a", "b"].map((name) => pod(`shop/${name}`, ["10.244.1.5"], options))];

  it("counts the findings by rule and namespace, names no pod, and keeps the exit code", async () => {
    const { code, stdout } = await metricsOn(clashing(), "pods");
    assert.equal(code, 1);
    assert.deepEqual(series(stdout, "findings"), [
      'network_inspect_findings{context="",rule="pod-ip-duplicate",severity="error",namespace="shop"} 2',
    ]);
    assert.match(stdout, new RegExp(`^network_inspect_last_sync\\S* ${Date.parse(NOW) / 1000}$`, "m"));
  });

  it("counts neither what is settling nor what the baseline accepts", async () => {
    const baseline = scratch("baseline.json", (await cliOn(clashing(), ["pods", "--as-of", NOW, "-ojson"])).stdout);
    assert.deepEqual(series((await metricsOn(clashing(), "pods", "--baseline", baseline)).stdout, "findings"), []);
    assert.deepEqual(series((await metricsOn(clashing({ created: NOW }), "pods")).stdout, "findings"), []);
  });

  it("has the cluster's ranges, and of the nodes' only the fullest 20", async () => {
    const nodes = Array.from({ length: 30 }, (_, n) => flannelNode(`n${n + 1}`, [`10.244.${n + 1}.0/24`]));
    const objects = [...nodes, pod("web", ["10.244.30.5"], { on: "n30" }), service("web", ["10.96.0.5"])];
    const { stdout } = await metricsOn(objects, "pools", "--service-cidr=10.96.0.0/24", "--cluster-cidr=10.244.0.0/16");
    const used = series(stdout, "range_used");
    assert.equal(used.filter((line) => line.includes('type="pod"')).length, 20);
    for (const ending of ['"10.244.30.0/24",type="pod",unit="IPs"} 1', 'type="cluster",unit="/24"} 30']) {
      assert.ok(
        used.some((line) => line.endsWith(ending)),
        ending,
      );
    }
    assert.match(stdout, /range_size{context="",cidr="10.96.0.0\/24",type="service",unit="IPs"} 254$/m);
  });

  it("is not up if a read failed, and names the rules that lack it", async () => {
    const routes = {
      "/api/v1/pods": () => page("Pod", [pod("web", ["10.244.1.5"])]),
      "/api/v1/nodes": (_, response) => response.writeHead(500).end(),
    };
    const { code, stdout } = await against(routes, ["pods", "-A", "-o", "prometheus"]);
    assert.deepEqual([code, series(stdout, "up")], [3, ['network_inspect_up{context="fake"} 0']]);
    assert.match(stdout, /rules_not_checked{context="fake",rule="pod-host-ip",code="failed"} 1/);
  });

  it("is not up if the read of an add-on failed, as the exit code is 3", async () => {
    const routes = {
      "/apis": () => ({ groups: [{ name: "metallb.io", versions: [{ version: "v1beta1" }] }] }),
      "/api/v1/nodes": () => page("Node", [node("n1")]),
      "/api/v1/pods": () => page("Pod", []),
      "/api/v1/services": () => page("Service", []),
      "/apis/metallb.io/v1beta1/ipaddresspools": (_, response) => response.writeHead(500).end(),
    };
    const { code, stdout } = await against(routes, ["pools", "--rule=pool-invalid", "-o", "prometheus"]);
    assert.deepEqual([code, series(stdout, "up")], [3, ['network_inspect_up{context="fake"} 0']]);
  });

  it("is not up for a context that could not be read, whatever its name", async () => {
    const text = await formatPrometheusList({ results: [], failures: [{ context: 'a"} 1\n' }] });
    assert.deepEqual(series(text, "up"), ['network_inspect_up{context="a\\"} 1\\\\u000a"} 0']);
  });
});
