import assert from "node:assert/strict";
import { meshOf } from "../../../src/connections/mesh.ts";
import { Pod } from "../../../src/resources/core/pod.ts";
import { pod } from "../../support/objects.ts";

const named = (...names) => names.map((name) => ({ name, restartPolicy: "Always" }));
const reasonFor = (options) => meshOf(Pod.decode(pod("web", [], options)))?.because;

describe("the mesh of a pod", () => {
  it("is named by its sidecar, or by the annotation of ambient mode", () => {
    assert.match(
      reasonFor({ spec: { containers: named("main", "istio-proxy") } }),
      /^Istio carries the traffic of pod web/,
    );
    assert.match(reasonFor({ spec: { initContainers: named("linkerd-proxy") } }), /^Linkerd /);
    assert.match(reasonFor({ annotations: { "ambient.istio.io/redirection": "enabled" } }), /^Istio's ambient mesh /);
  });

  it("is none for a plain pod, or one that runs a proxy as its application", () => {
    assert.equal(reasonFor({}), undefined);
    assert.equal(reasonFor({ spec: { containers: named("istio-proxy") } }), undefined);
    assert.equal(reasonFor({ spec: { containers: named("main", "envoy") } }), undefined);
  });
});
