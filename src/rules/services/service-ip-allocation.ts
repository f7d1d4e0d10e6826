import { holdsIP, texts } from "../../address/ip.ts";
import { kubectl } from "../../advice/kubectl.ts";
import { allocationRecord, recordsAllocations, servicesHolding } from "../../facts/services/service-allocations.ts";
import { ipAddresses, servicesOfAllNamespaces } from "../../inputs/services.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { isAllocatedTo, parentService } from "../../replay/apiserver/service-allocation.ts";
import { clusterIPs } from "../../replay/apiserver/service-families.ts";
import { IPAddress } from "../../resources/core/ip-address.ts";
import { Service, serviceAddresses } from "../../resources/core/service.ts";
import { qualifiedName } from "../../resources/reference.ts";
import { sinceCreation } from "../grace.ts";
import { checkOf, type CheckResult, rule } from "../rule.ts";

const CHECK_REPAIR = "If it stays, look for repair errors in the kube-apiserver's log";

export const serviceIPAllocation = rule({
  id: "service-ip-allocation",
  subject: Service,
  summary: "A ClusterIP and its IPAddress object do not match.",
  docs: {
    fires:
      "A ClusterIP has no IPAddress object, or one that names another holder (reported on the Service); or no " +
      "Service holds an IPAddress of `ipallocator.k8s.io` (reported on the IPAddress, in the scope of the Service " +
      "that it names). It is not checked on clusters without IPAddress objects, whose allocator no API shows.",
    severity: "Warning.",
    quietOn: "IPAddresses of other managers, and an IPAddress whose Service's namespace was not read.",
    fix: "The apiserver repairs this by itself. If it lasts, read the apiserver's log.",
  },
  needs: [ipAddresses],
  consults: [servicesOfAllNamespaces],
  grace: sinceCreation,
  compares: ["ClusterIPs", "allocations"],
  check(service, cluster) {
    if (!recordsAllocations(cluster)) {
      return { code: "not-applicable", reason: "the cluster does not record ClusterIPs as IPAddress objects" };
    }
    const allocations = clusterIPs(service).map((ip) => ({ ip, record: allocationRecord(ip, cluster) }));
    const wrong = allocations.find(({ record }) => !record || !isAllocatedTo(record, service));
    if (!wrong) return;
    const { ip, record } = wrong;
    const name = qualifiedName(service);
    return {
      severity: "warning",
      field: "spec.clusterIPs",
      reported: texts(serviceAddresses(service)),
      computed: [],
      message: `${name} holds ${ip.text}, but the allocator does not have it down for this Service and could give it to another.`,
      remedy: `The apiserver repairs this by itself. ${CHECK_REPAIR} and the events of ${name}.`,
      kubectl: [kubectl("describe", service)],
      evidence: [record ? parentEvidence(record) : `there is no IPAddress named ${ip.text}`],
      related: record ? [record] : [],
      rereads: [{ kind: "IPAddress", name: ip.text }],
      cause: record ? undefined : "unrecorded",
      restsOn: record ? undefined : { absenceOf: IPAddress, what: `IPAddress ${ip.text}, which ${name} holds` },
    };
  },
  alsoChecks: [checkOf({ subject: IPAddress, check: checkRecord })],
});

function checkRecord(record: IPAddress, cluster: Snapshot): CheckResult {
  const { ip } = record.address;
  if (!record.isFromServiceAllocator || (ip && servicesHolding(ip, cluster).length > 0)) return;
  const parent = parentService(record);
  const gap = cluster.gap(Service, parent?.namespace);
  if (gap) return gap;
  const service = parent && cluster.get(Service, parent.name, parent.namespace);
  if (ip && service && holdsIP(serviceAddresses(service), ip)) return;
  const state = service ? "which does not hold it" : parent ? "which was not found" : "which is no Service";
  return {
    severity: "warning",
    field: "spec.parentRef",
    reported: [parentName(record)],
    computed: [],
    message: `IPAddress ${record.name} is allocated to ${parentName(record)}, ${state}. No other Service can get that IP.`,
    remedy: `The apiserver deletes IPAddress ${record.name} by itself if it has leaked. ${CHECK_REPAIR}.`,
    kubectl: [kubectl("get", parent ? { kind: "Service", ...parent } : record)],
    evidence: [parentEvidence(record), "no Service that was read has that ClusterIP"],
    related: parent ? [{ kind: "Service", ...parent }] : [],
    cause: "leaked",
    restsOn:
      parent && !service
        ? { absenceOf: Service, what: `Service ${parentName(record)}, which IPAddress ${record.name} names` }
        : undefined,
  };
}

function parentName({ parent }: IPAddress): string {
  return parent ? qualifiedName(parent) : "nothing";
}

function parentEvidence(record: IPAddress): string {
  return `spec.parentRef of IPAddress ${record.name} names ${[record.parent?.resource, parentName(record)].join(" ").trim()}`;
}
