import assert from "node:assert/strict";
import { assertRefused, brief, parseReport } from "../../support/cli.ts";
import { page, useFakeServer } from "../../support/connections/fake-server.ts";
import { CNI_FAILED, event, node, pod, service, waitingPod } from "../../support/objects.ts";

const NODES = "/api/v1/nodes";
const PODS = "/api/v1/namespaces/default/pods";
const EVENTS = "/api/v1/namespaces/default/events";
const KUBEADM = "/api/v1/namespaces/kube-system/configmaps/kubeadm-config";

/** A protobuf field of under 128 bytes. */
const field = (number, ...parts) => {
  const value = Buffer.concat(parts.map((part) => Buffer.from(part)));
  return Buffer.concat([Buffer.from([number * 8 + 2, value.length]), value]);
};
const protobuf = (kind, content) => Buffer.concat([Buffer.from("k8s\0"), field(1, field(2, kind)), field(2, content)]);
const answering = (body) => (_, response) => response.end(Buffer.isBuffer(body) ? body : JSON.stringify(body));

describe("an answer with status 200", () => {
  const against = useFakeServer();
  const heading = { apiVersion: "v1", kind: "NodeList", metadata: { resourceVersion: "7" } };

  const malformed = {
    "a list without items": [heading, /NodeList without items/],
    "items that are no list": [{ ...heading, items: {} }, /items should be a list/],
    "an empty object": [{}, /no NodeList/],
    null: [null, /no NodeList/],
    "no body": [Buffer.alloc(0), /could not list nodes/],
    "a list of another kind": [page("Pod", []), /no NodeList/],
    "an item of another kind": [page("Node", [pod("web")]), /holds another kind/],
    "an item without a name": [page("Node", [{}]), /metadata\.name is missing/],
    "a remainder without a token": [{ ...heading, metadata: { remainingItemCount: 3 }, items: [] }, /objects remain/],
    "a full page without metadata": [{ kind: "NodeList", items: [node("a"), node("b")] }, /if more follow/],
    "protobuf without content": [protobuf("NodeList", ""), /without metadata/],
    "protobuf of another kind": [protobuf("Status", field(1)), /no NodeList/],
    "protobuf with a remainder but no token": [protobuf("NodeList", field(1, [4 * 8, 3])), /objects remain/],
  };
  for (const [fault, [body, message]] of Object.entries(malformed)) {
    it(`is a failed read, on any page, with ${fault}`, async () => {
      const later = (query, response) =>
        query.has("continue") ? answering(body)(query, response) : page("Node", [node("n1")], "a");
      for (const route of [answering(body), later]) {
        assertRefused(await against({ [NODES]: route }, ["nodes", "--chunk-size=2"]), message);
      }
    });
  }

  it("is an empty list if it is well formed", async () => {
    for (const body of [{ ...heading, items: [] }, { ...heading, items: null }, protobuf("NodeList", field(1))]) {
      const { code, inspected } = parseReport(await against({ [NODES]: answering(body) }, ["nodes", "-ojson"]));
      assert.deepEqual([code, inspected], [0, { Node: 0 }]);
    }
  });

  it("is not taken for the object that was asked for if it is another", async () => {
    for (const body of [node("n2"), pod("n1"), { kind: "Status", metadata: {} }]) {
      const routes = { [NODES]: (_, response) => response.writeHead(403).end(), [`${NODES}/n1`]: () => body };
      assertRefused(await against(routes, ["nodes", "n1"]), /could not get nodes: its answer is not the node/);
    }
  });

  it("does not turn a forbidden API into one that is not served by listing no resources", async () => {
    const routes = {
      "/api/v1/services": () => page("Service", [service("web", ["10.96.0.5"])]),
      "/apis/discovery.k8s.io/v1": () => ({}),
      "/apis/discovery.k8s.io/v1/endpointslices": (_, response) => response.writeHead(403).end(),
    };
    const result = await against(routes, ["services", "-A", "--rule=service-endpoint-stale", "-ojson"]);
    assert.deepEqual([result.code, parseReport(result).skipped[0].code], [3, "forbidden"]);
  });
});

describe("evidence from a live cluster", () => {
  const against = useFakeServer();
  const stuck = waitingPod("web");
  const failure = event(stuck, "FailedCreatePodSandBox", CNI_FAILED);
  const withEvents = async (route) => {
    const routes = { [NODES]: () => page("Node", [node("n1")]), [PODS]: () => page("Pod", [stuck]), [EVENTS]: route };
    return parseReport(await against(routes, ["pods", "--rule=pod-sandbox-stuck", "-ojson"]));
  };
  const withConfig = async (route, ...words) => {
    const routes = {
      [NODES]: () => page("Node", [node("n1", ["192.0.2.1"], { spec: { podCIDR: "10.244.0.0/24" } })]),
      "/api/v1/pods": () => page("Pod", []),
      "/api/v1/services": () => page("Service", []),
      "/api/v1/namespaces/kube-system/pods": () => page("Pod", []),
      [KUBEADM]: route,
    };
    return parseReport(await against(routes, [...words, "-ojson"]));
  };

  it("is used without its one malformed event, and calls the report partial", async () => {
    const odd = { ...failure, metadata: { name: "odd", namespace: "default" }, lastTimestamp: 5 };
    const report = await withEvents(() => page("Event", [odd, failure]));
    assert.deepEqual(brief(report), ["error pod-sandbox-stuck web"]);
    assert.match(report.unread[0].reason, /malformed event was left out \(in Event "default\/odd", lastTimestamp/);
  });

  it("gives exit code 3 for a malformed ConfigMap", async () => {
    const odd = () => ({ kind: "ConfigMap", metadata: { name: "kubeadm-config" }, data: ["hunter2"] });
    for (const words of [["nodes"], ["ip", "10.0.0.1"]]) {
      const { code, unread } = await withConfig(odd, ...words);
      assert.equal(code, 3);
      assert.match(JSON.stringify(unread), /^(?!.*hunter2).*malformed ConfigMap was left out/);
    }
  });

  it("gives exit code 3 if it is forbidden, unless something else shows the same", async () => {
    const refusing = (status) => (_, response) => response.writeHead(status).end();
    assert.equal((await withConfig(refusing(403), "nodes")).code, 3);
    const supplied = ["nodes", "--cluster-cidr=10.244.0.0/16"];
    assert.equal((await withConfig(refusing(403), ...supplied, "--rule=node-cidr-outside-cluster")).code, 0);
  });
});
