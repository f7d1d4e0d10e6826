import { kubectl } from "../../advice/kubectl.ts";
import { hasFamily } from "../../facts/pods/pod-families.ts";
import { allEndpoints, listsUnseenByProxy, mayLackSlices } from "../../facts/services/offers.ts";
import { readyReplicas, type Replicas } from "../../facts/services/replicas.ts";
import { selectedPodsGap } from "../../facts/services/selection.ts";
import { mayServeFromSidecars } from "../../facts/services/sidecar-ports.ts";
import { unpairedPorts } from "../../facts/serving/hand-written.ts";
import type { PortRoute } from "../../facts/serving/routes.ts";
import { matchingWorkloads, selectsNoPod, workloadsGap } from "../../facts/serving/workloads.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { isReadFailure } from "../../model/source.ts";
import { servesPort } from "../../replay/controllers/endpoints.ts";
import { Pod, podAddresses } from "../../resources/core/pod.ts";
import type { Service, ServicePort } from "../../resources/core/service.ts";
import { absentSlice, checkController } from "../../rules/wording/endpoint-drift.ts";
import { markedHeadless, noEndpoints } from "../../rules/wording/serving/endpoints.ts";
import { type LeftOut, leftOutOfFamily, leftOutOfPort } from "../../rules/wording/serving/left-out.ts";
import { unpairedPort } from "../../rules/wording/serving/ports.ts";
import { noneReady } from "../../rules/wording/serving/readiness.ts";
import { absentPods, unmatchedSelector } from "../../rules/wording/serving/selector.ts";
import { unique } from "../../util/collections.ts";
import { listed, quoted } from "../../util/words.ts";
import { blocks, type Trouble, undecided } from "./trouble.ts";

/** Why a route has no target at all. */
export function whyEmpty(route: PortRoute, service: Service, cluster: Snapshot): Trouble {
  if (service.clusterMesh) {
    const because = `it lacks a backend here, but ${service.clusterMesh} shares it between clusters, and other clusters may have one`;
    return undecided("backends", because);
  }
  if (!service.selector) return withoutEndpoints(route, service, cluster);
  if (selectsNoPod(service, cluster)) return withoutPods(route, service, cluster);

  const ready = readyReplicas(service, cluster).filter(({ sample }) => podAddresses(sample).length > 0);
  const unready = ready.length === 0 ? noneReady(service, cluster) : undefined;
  if (unready) return blocks("backends", unready, "service-no-ready-backend");

  const { family, port } = route;
  // A redacted address has no family, and may be of this one.
  const mayHaveFamily = ({ sample }: Replicas): boolean =>
    hasFamily(sample, family) || podAddresses(sample).some(({ ip }) => !ip);
  const ofFamily = ready.filter(mayHaveFamily);
  const [withoutFamily] = ofFamily.length === 0 ? leftOutOfFamily(service, family, ready) : [];
  if (withoutFamily) return { ...allLeftOut("backends", withoutFamily), isOfFamily: true };
  const withoutPort = port && lackOfPort(port, ofFamily, service, cluster);
  if (withoutPort) return withoutPort;

  const unlisted = {
    because: "its EndpointSlices do not list its ready pods",
    remedy: checkController(service, cluster),
    restsOn: mayLackSlices(service, family, cluster) ? absentSlice(service, family) : undefined,
  };
  return blocks("backends", unlisted, "service-endpoint-missing");
}

function withoutEndpoints({ family, port }: PortRoute, service: Service, cluster: Snapshot): Trouble {
  const [unseen, ...moreUnseen] = listsUnseenByProxy(service, cluster);
  if (unseen) return blocks("backends", markedHeadless([unseen, ...moreUnseen], service), "service-slice-ports");
  const endpoints = allEndpoints(service, cluster);
  if (endpoints.length === 0) return blocks("backends", noEndpoints(service, cluster), "service-slice-ports");
  const unpaired = unpairedPorts(service, endpoints);
  if (port && unpaired.includes(port)) {
    return blocks("target-ports", unpairedPort(unpaired, service, cluster), "service-slice-ports");
  }
  return blocks("backends", {
    because: `it has no selector, and its EndpointSlices list no ready ${family} address${port ? ` for port ${String(port.port)}` : ""}`,
    remedy: "Check whoever writes its EndpointSlices.",
    restsOn: mayLackSlices(service, family, cluster) ? absentSlice(service, family) : undefined,
  });
}

function withoutPods({ family }: PortRoute, service: Service, cluster: Snapshot): Trouble {
  const workloads = matchingWorkloads(service, cluster);
  const running = workloads.filter(({ isScaledToZero }) => !isScaledToZero);
  const [first] = running.length > 0 ? running : workloads;
  if (first && running.length === 0) {
    return {
      link: "backends",
      effect: "idles",
      because: `${first.kind}/${first.name} matches its selector, and is scaled to zero`,
      remedy: "Scale it up, unless an autoscaler does that on demand.",
      kubectl: [kubectl("scale", first, "--replicas=1")],
    };
  }
  const podGap = selectedPodsGap(service, cluster);
  const listsAbsentPods = cluster.mayLackSome(Pod) && allEndpoints(service, cluster).length > 0;
  if (podGap || listsAbsentPods) {
    return blocks("backends", {
      because: `its EndpointSlices list no ready backend, and ${podGap?.reason ?? "the input lacks its pods"}`,
      remedy: "Run this again with the pods of its namespace, to see why.",
      restsOn: mayLackSlices(service, family, cluster) ? absentSlice(service, family) : undefined,
    });
  }
  if (first) {
    return blocks("backends", {
      because: `${first.kind}/${first.name} matches its selector, but has no such pod`,
      remedy:
        "See in the workload's conditions and events why it creates none. A quota or a node selector can do that.",
      kubectl: [kubectl("describe", first)],
      restsOn: absentPods(service, cluster),
    });
  }
  const trouble = blocks("selector", unmatchedSelector(service, cluster), "service-selector-unmatched");
  const gap = workloadsGap(service.namespace, cluster);
  if (!gap) return trouble;
  const because = `${trouble.because} (workloads were not read, so one may be scaled to zero)`;
  return { ...trouble, because, effect: isReadFailure(gap) ? "undecided" : "blocks" };
}

function allLeftOut(link: Trouble["link"], { lack, remedy }: LeftOut): Trouble {
  return blocks(link, { because: `none of its ready pods has ${lack}`, remedy }, "service-backend-omitted");
}

function lackOfPort(
  port: ServicePort,
  ready: readonly Replicas[],
  service: Service,
  cluster: Snapshot,
): Trouble | undefined {
  if (ready.some(({ sample }) => servesPort(sample, port, mayServeFromSidecars(cluster)))) return undefined;
  const leftOut = leftOutOfPort(service, port, ready, cluster).at(-1);
  if (!leftOut) return undefined;
  const trouble = allLeftOut("target-ports", leftOut);
  const others = ready
    .flatMap(({ sample }) => sample.ports.declared)
    .flatMap(({ name, protocol }) => (name && name !== port.targetName && protocol === port.protocol ? name : []));
  const hint = others.length > 0 ? `, only ${listed(unique(others).map(quoted))}` : "";
  return { ...trouble, because: trouble.because + hint, kubectl: [kubectl("edit", service)] };
}
