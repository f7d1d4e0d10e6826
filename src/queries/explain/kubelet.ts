import { texts } from "../../address/ip.ts";
import { answerOf, kubeletNameServers } from "../../facts/nodes/kubelet.ts";
import { requestedIPs } from "../../facts/nodes/requested-ips.ts";
import type { Inspection } from "../../inspect/inspect.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import type { Gap } from "../../model/source.ts";
import { kubeletAddresses } from "../../replay/kubelet/node-addresses.ts";
import { isIPType, type Node } from "../../resources/core/node.ts";
import type { KubeletAnswer } from "../../resources/kubelet/answer.ts";
import { quotedMessage } from "../../util/words.ts";
import { type Content, known, step, typed, unknown, rulesAccept } from "./steps.ts";
import type { Step } from "./types.ts";

// The steps that a node's explanation gains with `--kubelet`.

/** What a kubelet without a cloud provider makes of a concrete `--node-ip`, beside what the node reports. */
export function flagMatchSteps(node: Node, inspection: Inspection): Step[] {
  const [request] = requestedIPs(node, inspection.cluster);
  if (request?.basis !== "flag") return [];
  const because = "the kubelet lists exactly these, provided that they are on the machine's interfaces";
  return [
    step("flag-match", "Flag's match", {
      ...known(typed(kubeletAddresses(request.ips, [])), because),
      reported: typed(node.addresses.filter(isIPType)),
      agrees: rulesAccept(["node-ip-unmatched", "node-ip-not-primary"], node, inspection),
    }),
  ];
}

export function kubeletSteps(node: Node, cluster: Snapshot): Step[] {
  const answer = answerOf(node, cluster);
  const nameServers = kubeletNameServers(node, cluster);
  if (!answer || !nameServers) return [];
  const clusterDNS =
    "code" in nameServers ? unknown(nameServers.reason) : known(texts(nameServers), "from the kubelet's /configz");
  return [step("kubelet", "Kubelet", reach(answer)), step("cluster-dns", "clusterDNS", clusterDNS)];
}

function reach(answer: KubeletAnswer | Gap): Content {
  if ("code" in answer) return unknown(answer.reason);
  const { isReached, connectionError, gap, flags } = answer;
  if (connectionError !== undefined) {
    return known(["not reached"], `a request through the apiserver gave ${quotedMessage(connectionError)}`);
  }
  if (!isReached) return unknown(gap?.reason ?? "the input does not say");
  if (flags?.otherNode !== undefined)
    return known(["not reached"], `the kubelet of ${flags.otherNode} answers instead`);
  return known(["reached"], gap?.reason ?? "it answers through the apiserver, which kubectl logs and exec also need");
}
