import { texts } from "../../address/ip.ts";
import { nodeRef } from "../../advice/kubectl.ts";
import { whyNotReady } from "../../connections/service/readiness.ts";
import { nodeOf, whyPodIsNotLive } from "../../facts/pods/liveness.ts";
import { isHidden } from "../../facts/redaction.ts";
import { isOnDeadNode, nodeExists, shouldServe } from "../../facts/services/backends.ts";
import { offersGap, usesEndpoints } from "../../facts/services/offers.ts";
import { selectedPods } from "../../facts/services/selection.ts";
import { mayServeFromSidecars } from "../../facts/services/sidecar-ports.ts";
import type { Inspection } from "../../inspect/inspect.ts";
import { compareObjects, refTo } from "../../model/report.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { backendIPs, targetPortOn } from "../../replay/controllers/endpoints.ts";
import { legacyBackendIPs } from "../../replay/controllers/legacy-endpoints.ts";
import { isFinished, type Pod, podAddresses } from "../../resources/core/pod.ts";
import type { Service } from "../../resources/core/service.ts";
import { objectKey } from "../../resources/reference.ts";
import { indexBy } from "../../util/collections.ts";
import { formatTime } from "../../util/time.ts";
import { bearsOnTraffic } from "./bearing.ts";
import { offeredAddresses } from "./service.ts";
import type { Backend } from "./types.ts";

/** Each selected pod with the findings on it and its node. Those in trouble come first. */
export function backendsOf(service: Service, { cluster, report }: Inspection): Backend[] {
  const byObject = indexBy(report.findings, ({ object }) => [objectKey(object)]);
  const offered =
    offersGap(service, cluster) || isHidden(["endpoints"], service, cluster)
      ? undefined
      : new Set(offeredAddresses(service, cluster));
  const backends = selectedPods(service, cluster)
    .toSorted(compareObjects)
    .map((pod): Backend => {
      const ips = texts(backendIPs(service, pod));
      // Endpoints say nothing of a pod that has only an IP of the second family.
      const isBeyondEndpoints =
        usesEndpoints(service, cluster) && ips.length > 0 && legacyBackendIPs(service, pod).length === 0;
      const isUnknown = isBeyondEndpoints || isHidden(["pod IPs"], pod, cluster);
      const trouble = nodeTrouble(pod, cluster);
      return {
        pod: pod.name,
        node: pod.nodeName,
        ips: texts(podAddresses(pod)),
        state: whyPodIsNotLive(pod, cluster) ?? (pod.isReady ? "ready" : "not ready"),
        whyNotReady:
          pod.obstacle && !isFinished(pod) && !pod.isTerminating && !trouble
            ? whyNotReady(pod, cluster).because
            : undefined,
        isOnDeadNode: isOnDeadNode(pod, cluster),
        nodeTrouble: trouble,
        shouldServe: shouldServe(service, pod, cluster),
        isOffered: isUnknown ? undefined : offered && ips.some((ip) => offered.has(ip)),
        ports: service.ports.map((port) => ({
          port: port.port,
          protocol: port.protocol,
          targetPort: targetPortOn(pod, port, mayServeFromSidecars(cluster)),
        })),
        findings: [pod, nodeRef(pod)]
          .flatMap((object) => byObject.get(objectKey(object)) ?? [])
          .map(({ rule, severity, object }) => ({
            rule,
            severity,
            object: refTo(object),
            bearsOnTraffic: bearsOnTraffic(rule, pod, service, cluster),
          })),
      };
    });
  return backends.sort((a, b) => urgency(b) - urgency(a));
}

function urgency({ findings, nodeTrouble, shouldServe }: Backend): number {
  if (nodeTrouble !== undefined || findings.some((finding) => finding.bearsOnTraffic)) return 2;
  return shouldServe ? 0 : 1;
}

/** What is wrong with the pod's node, if it is dead, not Ready or gone. No rule reports that, as it is no address fault. */
function nodeTrouble(pod: Pod, cluster: Snapshot): string | undefined {
  if (pod.nodeName === undefined || isFinished(pod)) return undefined;
  if (!nodeExists(pod, cluster)) return `node ${pod.nodeName} was not found`;
  const ready = nodeOf(pod, cluster)?.ready;
  const since = ready?.since === undefined ? "" : ` since ${formatTime(ready.since)}`;
  if (ready?.status === "Unknown") {
    return `node ${pod.nodeName} is dead or cut off: its Ready condition has been Unknown${since}`;
  }
  return ready?.status === "False" ? `node ${pod.nodeName} has not been Ready${since}` : undefined;
}
