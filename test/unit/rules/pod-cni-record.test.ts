import { ciliumCluster, ciliumEndpoint, ovnCluster, ovnRecord } from "../../support/networks.ts";
import { pod, secondsAgo } from "../../support/objects.ts";
import { describeRule } from "../../support/rule-tables.ts";

const web = (options) => pod("web", ["10.0.1.9"], { meta: { uid: "uid-web" }, ...options });
const onOVN = (annotations) => [...ovnCluster(), pod("web", ["10.128.0.9"], { annotations })];

describeRule("pod-cni-record", {
  flags: {
    "an endpoint with another IP": [
      [...ciliumCluster(), web(), ciliumEndpoint("web", ["10.0.1.10"])],
      { on: "web", severity: "error", computed: ["10.0.1.10"], says: /its CiliumEndpoint/ },
    ],
    "a family that only the endpoint has": [
      [...ciliumCluster(), web(), ciliumEndpoint("web", ["10.0.1.9", "fd00::9"])],
      { on: "web", severity: "warning", computed: ["10.0.1.9", "fd00::9"], says: /IPv6 Services leave the pod out/ },
    ],
    "OVN's annotation with another IP": [
      onOVN(ovnRecord(["10.128.0.10"])),
      { on: "web", severity: "error", computed: ["10.128.0.10"], says: /Leave the record as it is/ },
    ],
    "a new sandbox as settling": [
      [...ciliumCluster(), web({ created: secondsAgo(5) }), ciliumEndpoint("web", ["10.0.1.10"])],
      { on: "web", severity: "info", computed: ["10.0.1.10"] },
    ],
  },
  accepts: {
    "the endpoint of an earlier pod": [
      ...ciliumCluster(),
      web(),
      ciliumEndpoint("web", ["10.0.1.10"], { uid: "earlier" }),
    ],
    "the endpoint of another pod's interface": [
      ...ciliumCluster(),
      web(),
      ciliumEndpoint("web", ["10.0.1.10"], { name: "w", uid: "uid-web" }),
    ],
    "an endpoint without addresses yet": [...ciliumCluster(), web(), ciliumEndpoint("web", [])],
    "a primary network of the user's": onOVN(
      ovnRecord(["10.128.0.9"], { "default/blue": { ip_addresses: ["10.7.0.4/24"], role: "primary" } }),
    ),
  },
  skips: {
    "without any endpoint": [
      ciliumCluster().filter(({ kind }) => kind !== "CiliumEndpoint"),
      { code: "not-in-input", says: /no CiliumEndpoint was found/ },
    ],
    "with a malformed annotation": [
      onOVN({ "k8s.ovn.org/pod-networks": "{" }),
      { code: "failed", says: /pod-networks is malformed/ },
    ],
  },
});
