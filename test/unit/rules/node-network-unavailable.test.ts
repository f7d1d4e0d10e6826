import { condition, event, LONG_AGO, node, pod, secondsAgo } from "../../support/objects.ts";
import { describeRule } from "../../support/rule-tables.ts";

const taints = [{ key: "node.kubernetes.io/network-unavailable", effect: "NoSchedule" }];
const saying = (status, reason, { since = LONG_AGO, spec = { taints } } = {}) =>
  node("n1", undefined, { spec, conditions: [condition("NetworkUnavailable", status, since, { reason })] });
const unrouted = saying("True", "NoRouteCreated");
const error = (says) => ({ on: "n1", severity: "error", says });

describeRule("node-network-unavailable", {
  flags: {
    "a missing route, with the controller's event": [
      [unrouted, event(unrouted, "FailedToCreateRoute", "quota exceeded")],
      error(/cloud controller[^]*quota exceeded/),
    ],
    "what Calico left behind, even with working pods": [
      [saying("True", "CalicoIsDown"), pod("web", ["10.244.0.5"])],
      error(/calico-node pod on n1/),
    ],
    "Azure's wait for routes": [[saying("True", "NodeInitialization")], error(/--wait-routes/)],
    "True without the taint": [
      [saying("True", "Other", { spec: {} })],
      error(/lacks the taint[^]*kube-controller-manager/),
    ],
    "the taint with False": [[saying("False", "CalicoIsUp")], error(/kubectl taint node n1 \S+:NoSchedule-/)],
    "the taint without the condition": [[node("n1", undefined, { spec: { taints } })], error(/is absent/)],
    "a Calico rollout as settling": [
      [saying("True", "CalicoIsDown", { since: secondsAgo(20) })],
      { on: "n1", severity: "info" },
    ],
  },
  accepts: {
    "no condition": [node("n1")],
    "False from long ago": [saying("False", "CiliumIsUp", { spec: {} })],
  },
});
