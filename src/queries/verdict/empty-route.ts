import { unpairedPorts } from "../../facts/serving/hand-written.ts";
import type { PortRoute } from "../../facts/serving/routes.ts";
import { matchingWorkloads, selectsNoPod, workloadsGap } from "../../facts/serving/workloads.ts";
import { hasFamily } from "../../facts/pods/pod-families.ts";
import { allEndpoints } from "../../facts/services/offers.ts";
import { readyReplicas } from "../../facts/services/replicas.ts";
import { mayServeFromSidecars } from "../../facts/services/sidecar-ports.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { isOnlyOnSidecar, servesPort } from "../../replay/controllers/endpoints.ts";
import { Pod, podAddresses } from "../../resources/core/pod.ts";
import type { Service, ServicePort } from "../../resources/core/service.ts";
import { checkController } from "../../rules/wording/endpoint-drift.ts";
import { kubectl } from "../../rules/wording/kubectl.ts";
import type { Diagnosis } from "../../rules/wording/serving/diagnosis.ts";
import { noEndpoints } from "../../rules/wording/serving/endpoints.ts";
import { unpairedPort } from "../../rules/wording/serving/ports.ts";
import { noneReady } from "../../rules/wording/serving/readiness.ts";
import { unmatchedSelector } from "../../rules/wording/serving/selector.ts";
import { unique } from "../../util/collections.ts";
import { listed, quoted } from "../../util/words.ts";
import { blocks, type Trouble } from "./trouble.ts";

const IN_OTHER_CLUSTERS: Trouble = {
  link: "backends",
  effect: "undecided",
  because: "it lacks a backend here, but it is a global Service of Cilium, and other clusters may have one",
};

/** Why a route has no target at all. */
export function whyEmpty(route: PortRoute, service: Service, cluster: Snapshot): Trouble {
  if (service.isGlobal) return IN_OTHER_CLUSTERS;
  if (!service.selector) return withoutEndpoints(route, service, cluster);
  if (selectsNoPod(service, cluster)) return withoutPods(service, cluster);

  const ready = readyReplicas(service, cluster).map(({ sample }) => sample);
  const withAddress = ready.filter((pod) => podAddresses(pod).length > 0);
  const unready = withAddress.length === 0 ? noneReady(service, cluster) : undefined;
  if (unready) return blocks("backends", unready, "service-no-ready-backend");

  const ofFamily = withAddress.filter((pod) => hasFamily(pod, route.family) || podAddresses(pod).some(({ ip }) => !ip));
  if (ofFamily.length === 0) {
    return { ...blocks("backends", lackOfFamily(route.family), "service-backend-omitted"), isOfFamily: true };
  }

  const { port } = route;
  if (port && !ofFamily.some((pod) => servesPort(pod, port, mayServeFromSidecars(cluster)))) {
    return blocks("target-ports", lackOfName(port, ofFamily, service), "service-backend-omitted");
  }
  const because = "its EndpointSlices do not list its ready pods";
  return blocks("backends", { because, remedy: checkController(service, cluster) }, "service-endpoint-missing");
}

function withoutEndpoints({ family, port }: PortRoute, service: Service, cluster: Snapshot): Trouble {
  const endpoints = allEndpoints(service, cluster);
  if (endpoints.length === 0) return blocks("backends", noEndpoints(service), "service-slice-ports");
  const unpaired = unpairedPorts(service, endpoints);
  if (port && unpaired.includes(port)) {
    return blocks("target-ports", unpairedPort(unpaired, service, cluster), "service-slice-ports");
  }
  return blocks("backends", {
    because: `it has no selector, and its EndpointSlices list no ready ${family} address${port ? ` for port ${String(port.port)}` : ""}`,
    remedy: "Check whoever writes its EndpointSlices.",
  });
}

function withoutPods(service: Service, cluster: Snapshot): Trouble {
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
  const podGap = cluster.gap(Pod, service.namespace);
  if (podGap) {
    const remedy = "Run this again with the pods of its namespace, to see why.";
    return blocks("backends", { because: `its EndpointSlices list no ready backend, and ${podGap.reason}`, remedy });
  }
  if (first) {
    return blocks("backends", {
      because: `${first.kind}/${first.name} matches its selector, but has no such pod`,
      remedy:
        "See in the workload's conditions and events why it creates none. A quota or a node selector can do that.",
      kubectl: [kubectl("describe", first)],
    });
  }
  const trouble = blocks("selector", unmatchedSelector(service, cluster), "service-selector-unmatched");
  if (!workloadsGap(service.namespace, cluster)) return trouble;
  return { ...trouble, because: `${trouble.because} (workloads were not read, so one may be scaled to zero)` };
}

function lackOfFamily(family: string): Diagnosis {
  return {
    because: `none of its ready pods has an ${family} address`,
    remedy: `Recreate the pods once the CNI gives them ${family}, or recreate the Service with the ipFamilies that they have.`,
  };
}

function lackOfName(port: ServicePort, pods: readonly Pod[], service: Service): Diagnosis {
  const name = quoted(port.targetName ?? "");
  const edit = [kubectl("edit", service)];
  if (pods.some((pod) => isOnlyOnSidecar(pod, port))) {
    return {
      because: `only a sidecar has a port named ${name}, which Kubernetes does not see before 1.33`,
      remedy: "Set the targetPort to that port's number.",
      kubectl: edit,
    };
  }
  const declared = pods.flatMap(({ ports }) => ports.declared.filter(({ protocol }) => protocol === port.protocol));
  const names = unique(declared.flatMap((each) => (each.name === undefined ? [] : quoted(each.name))));
  return {
    because: `none of its ready pods has a ${port.protocol} port named ${name}${names.length > 0 ? `, only ${listed(names)}` : ""}`,
    remedy: "Set the targetPort to the name or the number of the container's port.",
    kubectl: edit,
  };
}
