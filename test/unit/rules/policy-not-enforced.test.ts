import { agentPod } from "../../support/networks.ts";
import { flannelNode, node } from "../../support/objects.ts";
import {
  adminPolicy,
  calicoPolicy,
  calicoPolicyV3,
  ciliumPolicy,
  globalPolicy,
  globalPolicyV3,
  networkPolicy,
} from "../../support/policies.ts";
import { describeRule } from "../../support/rule-tables.ts";

const agent = (name, labels, on) => agentPod(`kube-system/${name}-${on}`, labels, { on });
const flannel = (on) => [
  flannelNode(on, [`10.244.${on.slice(1)}.0/24`]),
  agent("kube-flannel-ds", { app: "flannel" }, on),
];
const calico = (on) => [node(on, [`192.0.2.${on.slice(1)}`]), agent("calico-node", { "k8s-app": "calico-node" }, on)];

const deny = (name, meta = {}) => networkPolicy(name, { podSelector: {} }, { meta });
const ofCalico = { selector: "all()" };
const ofCilium = ciliumPolicy("cilium", { endpointSelector: {}, ingress: [{}] });

const alone = ["--rule=policy-not-enforced"];
const args = [...alone, "--complete"];
const warns = (on, says, more = []) => ({ on, says, severity: "warning", args: [...args, ...more] });

describeRule("policy-not-enforced", {
  flags: {
    "a NetworkPolicy on Flannel": [
      [...flannel("n1"), deny("deny")],
      {
        ...warns("shop/deny", /^NetworkPolicy shop\/deny has no effect.* by Flannel[^]*Review[^]*kube-system/),
        reported: ["NetworkPolicy"],
      },
    ],
    "several of a kind once, on the oldest": [
      [
        ...flannel("n1"),
        deny("a", { creationTimestamp: "2024-02-01T00:00:00Z" }),
        deny("b", { creationTimestamp: "2024-01-01T00:00:00Z", namespace: "pay" }),
      ],
      warns("pay/b", /^2 NetworkPolicies have no effect[^]*they are pay\/b and shop\/a/),
    ],
    "only those in scope": [
      [...flannel("n1"), deny("a", { namespace: "pay" }), deny("b"), deny("c")],
      warns("shop/b", /^2 NetworkPolicies/, ["-n", "shop"]),
    ],
    "each kind by itself": [
      [...flannel("n1"), deny("deny"), calicoPolicy("calico", ofCalico), globalPolicy("global", ofCalico)],
      warns(["global", "shop/deny", "shop/calico"], /^GlobalNetworkPolicy global has/),
    ],
    "Calico's policies once, in whichever groups they are": [
      [
        ...flannel("n1"),
        calicoPolicy("default.a", ofCalico),
        calicoPolicyV3("a", ofCalico),
        calicoPolicyV3("e", ofCalico),
      ],
      warns("shop/default.a", /^2 Calico NetworkPolicies/),
    ],
    "Cilium's kind on Calico": [
      [...calico("n1"), deny("deny"), ofCilium],
      warns("shop/cilium", /not enforced by Calico[^]*rewrite them as Kubernetes NetworkPolicies/),
    ],
    "policies that --enforcer says nothing enforces": [
      [adminPolicy("admin", { priority: 1, subject: { namespaces: {} } })],
      warns("admin", /--enforcer says so/, ["--enforcer=none"]),
    ],
  },
  accepts: {
    "Flannel without policies": [flannel("n1"), { args }],
    "Kubernetes' and Calico's kinds on Calico": [
      [...calico("n1"), deny("deny"), globalPolicyV3("global", ofCalico)],
      { args },
    ],
    "a cluster that is halfway from Flannel to Calico": [[...flannel("n1"), ...calico("n2"), deny("deny")], { args }],
    "an engine that only --enforcer names": [
      [...flannel("n1"), deny("deny")],
      { args: [...args, "--enforcer=kubernetes"] },
    ],
  },
  skips: {
    "on an unrecognised network": [
      [node("n1", ["192.0.2.1"]), deny("deny")],
      { code: "unknown-fact", says: /unknown what is enforced/, args },
    ],
    "where the files may lack an engine beside Flannel": [
      [...flannel("n1"), deny("deny")],
      { code: "unknown-fact", says: /may lack/, args: alone },
    ],
  },
});
