import { node, NOW, pod } from "../../support/objects.ts";
import { describeRule } from "../../support/rule-tables.ts";

const agent = (ips, options = {}) => pod("agent", ips, { hostNetwork: true, ...options });
const windows = node("n1", ["192.0.2.1"], { labels: { "kubernetes.io/os": "windows" } });
const ownedBy = (kind, name) => ({ ownerReferences: [{ kind, name, controller: true }] });
const stale = (says) => ({ on: "agent", severity: "error", computed: ["192.0.2.1"], says });

describeRule("pod-host-network-ip", {
  flags: {
    "a node that changed address under a running pod": [
      [node("n1"), agent(["192.0.2.99"], { meta: ownedBy("DaemonSet", "agent") })],
      stale(/DaemonSet\/agent replaces it[^]*kubectl delete pod agent -n default/),
    ],
    "a family that the node has lost": [
      [node("n1"), agent(["192.0.2.1", "2001:db8::1"])],
      stale(/no longer has 2001:db8::1\./),
    ],
    "a pod without a controller, and does not suggest deleting it": [
      [node("n1"), agent(["192.0.2.99"])],
      stale(/^(?![^]*kubectl delete)/),
    ],
    "a static pod, which deleting would not replace": [
      [
        node("n1"),
        agent(["192.0.2.99"], { annotations: { "kubernetes.io/config.mirror": "1" }, meta: ownedBy("Node", "n1") }),
      ],
      stale(/manifest of static pod/),
    ],
    "a node without a routable address, where a restart would not help": [
      [node("n1", ["127.0.0.1"]), agent(["192.0.2.99"])],
      { ...stale(/Give node n1 a routable address/), computed: ["127.0.0.1"], command: "pods" },
    ],
    "a Windows HostProcess pod": [
      [windows, agent(["192.0.2.99"], { spec: { securityContext: { windowsOptions: { hostProcess: true } } } })],
      stale(),
    ],
  },
  accepts: {
    "another order than the host IPs": [node("n1", ["2001:db8::1", "192.0.2.1"]), agent(["192.0.2.1", "2001:db8::1"])],
    "an IP that the node has but no longer leads with": [node("n1", ["192.0.2.1", "192.0.2.2"]), agent(["192.0.2.2"])],
    "a Windows pod that is not HostProcess": [windows, agent(["10.244.0.5"])],
    "a terminating pod": [node("n1"), agent(["192.0.2.99"], { meta: { deletionTimestamp: NOW } })],
  },
  skips: { "without nodes": [[agent(["192.0.2.99"])], { code: "not-in-input" }] },
});
