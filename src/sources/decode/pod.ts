import * as v from "valibot";
import { type Address, toAddress } from "../../address/ip.ts";
import type { Labels, NamedPort, Pod } from "../../model/objects.ts";
import { latest } from "../../util/time.ts";
import { decodeComponent } from "./component.ts";
import { decodeContainers, searched } from "./containers.ts";
import { checked, flag, list, number, part, text } from "./fields.ts";
import { condition, conditions, metadata, namespacedIdentity, type RawMetadata } from "./metadata.ts";
import { sharedValues } from "./shared-values.ts";

const securityContext = part({ windowsOptions: part({ hostProcess: flag }) });
const ipList = list(part({ ip: text }));

const containers = list(
  part({
    name: text,
    env: searched,
    volumeMounts: searched,
    securityContext,
    restartPolicy: text,
    ports: list(part({ name: text, protocol: text, containerPort: number })),
  }),
);
const containerStatuses = list(part({ name: text, state: part({ running: v.nullish(v.unknown()) }) }));

const BANDWIDTH_ANNOTATIONS = ["kubernetes.io/ingress-bandwidth", "kubernetes.io/egress-bandwidth"];

const schema = part({
  metadata,
  spec: part({
    nodeName: text,
    hostNetwork: flag,
    hostname: text,
    hostnameOverride: text,
    os: part({ name: text }),
    securityContext,
    containers,
    initContainers: containers,
  }),
  status: part({
    phase: text,
    conditions,
    podIP: text,
    podIPs: ipList,
    hostIP: text,
    hostIPs: ipList,
    containerStatuses,
    initContainerStatuses: containerStatuses,
  }),
});

const sharedHostIPs = sharedValues<readonly Address[]>();

export function decodePod(raw: unknown): Pod {
  const { metadata: meta, spec, status } = checked(schema, raw);
  const podIPs = status.podIPs.map(({ ip = "" }) => toAddress(ip));
  const hostIPs = sharedHostIPs(status.hostIPs.map(({ ip }) => ip).join("\0"), () =>
    status.hostIPs.map(({ ip = "" }) => toAddress(ip)),
  );
  const { annotations, deletionTimestamp, deletionGracePeriodSeconds = 0 } = meta;
  const { namespace, name, uid, resourceVersion, labels, created } = namespacedIdentity(meta);
  const sandboxType =
    status.conditions.find(({ type }) => type === "PodReadyToStartContainers")?.type ?? "PodHasNetwork";
  const sandbox = condition(status.conditions, sandboxType);
  const scheduled = condition(status.conditions, "PodScheduled");
  const running = [...status.containerStatuses, ...status.initContainerStatuses]
    .filter(({ state }) => state.running)
    .map(({ name }) => name);
  const sidecars = spec.initContainers.filter(({ restartPolicy }) => restartPolicy === "Always");
  const vpc = annotations["ovn.kubernetes.io/logical_router"];
  return {
    kind: "Pod",
    // A spread here would make each pod slower to build and larger.
    namespace,
    name,
    uid,
    resourceVersion,
    labels,
    created,
    owner: workload(meta),
    isMirror: annotations["kubernetes.io/config.mirror"] !== undefined,
    configHash: annotations["kubernetes.io/config.hash"],
    isTerminating: deletionTimestamp !== undefined,
    nodeName: spec.nodeName,
    hostNetwork: spec.hostNetwork,
    isHostProcess: [spec, ...spec.containers].some((holder) => holder.securityContext.windowsOptions.hostProcess),
    wantsWindows: spec.os.name === "windows",
    phase: status.phase,
    scheduled: scheduled && { status: scheduled.status, since: scheduled.since },
    sandbox: sandbox && { type: sandboxType, status: sandbox.status, since: sandbox.since },
    isReady: condition(status.conditions, "Ready")?.status === "True",
    hasRunningContainer: running.length > 0,
    lastChanged: latest(
      meta.creationTimestamp,
      deletionTimestamp && deletionTimestamp - deletionGracePeriodSeconds * 1000,
      ...status.conditions.map(({ lastTransitionTime }) => lastTransitionTime),
    ),
    namedPorts: namedPorts([...spec.containers, ...sidecars]),
    bandwidth: bandwidth(annotations),
    virtualMachine: virtualMachine(meta),
    vpc: vpc === "ovn-cluster" ? undefined : vpc,
    containers: decodeContainers([...spec.containers, ...spec.initContainers], running),
    hostname: spec.hostnameOverride ?? spec.hostname,
    podIP: singular(status.podIP, podIPs),
    podIPs,
    hostIP: singular(status.hostIP, hostIPs),
    hostIPs,
    component: decodeComponent(raw, meta),
  };
}

const sharedPorts = sharedValues<readonly NamedPort[]>();

function namedPorts(all: v.InferOutput<typeof containers>): readonly NamedPort[] {
  const named: NamedPort[] = [];
  for (const { ports } of all)
    for (const { name, protocol = "TCP", containerPort } of ports)
      if (name) named.push({ name, protocol, number: containerPort });
  return sharedPorts(
    named.map(({ name, protocol, number = 0 }) => `${name}\0${protocol}\0${number}`).join("\0"),
    () => named,
  );
}

function bandwidth(annotations: Labels): Pod["bandwidth"] {
  const present = BANDWIDTH_ANNOTATIONS.filter((annotation) => annotations[annotation] !== undefined);
  return present.map((annotation) => ({ annotation, text: annotations[annotation] ?? "" }));
}

/** Nearly always the list's first entry, which is then parsed and held once. */
function singular(value: string | undefined, [first]: readonly Address[]): Address | undefined {
  if (value === undefined) return undefined;
  return first?.text === value ? first : toAddress(value);
}

function workload({ ownerReferences, labels }: RawMetadata): string | undefined {
  const { kind, name } = ownerReferences.find((owner) => owner.controller) ?? {};
  // A mirror pod's owner is its node, which says nothing of what it runs.
  if (kind === undefined || name === undefined || kind === "Node") return undefined;
  const suffix = `-${labels["pod-template-hash"] ?? ""}`;
  const isOfDeployment = kind === "ReplicaSet" && name.endsWith(suffix);
  return isOfDeployment ? `Deployment/${name.slice(0, -suffix.length)}` : `${kind}/${name}`;
}

function virtualMachine({ labels, annotations, ownerReferences }: RawMetadata): string | undefined {
  if (labels["kubevirt.io"] !== "virt-launcher") return undefined;
  const owner = ownerReferences.find(({ kind }) => kind === "VirtualMachineInstance");
  return (
    owner?.name ??
    annotations["kubevirt.io/domain"] ??
    labels["vm.kubevirt.io/name"] ??
    labels["kubevirt.io/created-by"]
  );
}
