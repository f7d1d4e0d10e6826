import { kubectl } from "../../advice/kubectl.ts";
import { missingNetwork } from "../../connections/nodes/node-state.ts";
import { statedCNIVersion } from "../../facts/networks/flannel/cni-version.ts";
import { CNI_CONFIGS_OF_UNREADY_NODES } from "../../inputs/networks.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { Node } from "../../resources/core/node.ts";
import { qualifiedName } from "../../resources/reference.ts";
import { quoted, quotedMessage } from "../../util/words.ts";
import { sinceNodeCondition } from "../grace.ts";
import { type Discrepancy, rule } from "../rule.ts";

export const nodeNetworkNotReady = rule({
  id: "node-network-not-ready",
  subject: Node,
  summary: "A node is not Ready because it has no working CNI.",
  docs: {
    fires:
      "Ready is False, and its message says that the runtime's network is not ready. If the ConfigMap of Flannel or Canal has no `cniVersion`, or one that is refused, the finding says so.",
    severity: "Error.",
    quietOn: "Nodes that are not Ready for other reasons.",
    fix: "Install the CNI, or repair its pod on that node.",
  },
  consults: CNI_CONFIGS_OF_UNREADY_NODES,
  grace: sinceNodeCondition("Ready", (node) => node.ready),
  check(node, cluster) {
    const fault = missingNetwork(node);
    if (!fault) return;
    const { because, remedy, kubectl, complaint } = fault;
    const finding: Discrepancy = {
      severity: "error",
      field: "status.conditions[Ready]",
      reported: ["False"],
      computed: [],
      message: `${because.replace(/^node/, "Node")}. Only hostNetwork pods can start there.`,
      remedy,
      kubectl,
      evidence: [`the Ready condition says ${quotedMessage(complaint)}`],
      cause: complaint,
    };
    return node.isWindows ? finding : withVersionFault(finding, node.ready?.message ?? "", cluster);
  },
});

/** The versions of the CNI specification. Later ones of the first major version are taken on trust. */
const SPEC_VERSION = /^(0\.[1-4]\.0|0\.3\.1|1\.\d+\.\d+)$/;
const REFUSAL = /not support config version|incompatible CNI versions|unsupported CNI (result )?version/i;

/** The file that the CNI's pod writes can be the very thing that the runtime turns down. */
function withVersionFault(finding: Discrepancy, complaint: string, cluster: Snapshot): Discrepancy {
  const stated = statedCNIVersion(cluster);
  if (!stated) return finding;
  const { configMap, key, version } = stated;
  const fault = versionFault(version, complaint);
  if (fault === undefined) return finding;
  const file = `${key} in ConfigMap ${qualifiedName(configMap)}`;
  const fix = `Set "cniVersion": "0.3.1" in ${file}, and restart the CNI's pods so that they write the file again.`;
  return {
    ...finding,
    message: `${finding.message} The CNI's configuration ${fault}.`,
    remedy: `${fix} If that is not enough: ${finding.remedy}`,
    kubectl: [kubectl("edit", configMap), ...(finding.kubectl ?? [])],
    evidence: [...finding.evidence, `${file} has ${version ? `cniVersion ${quoted(version)}` : "no cniVersion"}`],
    related: [configMap],
  };
}

function versionFault(version: string, complaint: string): string | undefined {
  if (version === "") return "has no cniVersion, and some runtimes refuse such a file";
  if (!SPEC_VERSION.test(version)) return `has cniVersion ${quoted(version)}, which does not exist`;
  const isRefused = version !== "0.3.1" && REFUSAL.test(complaint) && complaint.includes(version);
  return isRefused ? `has cniVersion ${quoted(version)}, which is refused there` : undefined;
}
