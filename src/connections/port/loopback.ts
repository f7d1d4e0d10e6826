// A port that a pod's spec binds to loopback. What `--exec` shows of its sockets overrules this.
import { oncePerObject } from "../../facts/fact.ts";
import { type BackendTarget, knownForwardings } from "../../facts/services/forwarding.ts";
import { readyReplicas } from "../../facts/services/replicas.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import type { LoopbackPort } from "../../resources/core/pod-loopback.ts";
import type { Pod } from "../../resources/core/pod.ts";
import type { Service } from "../../resources/core/service.ts";
import { groupBy, type NonEmpty } from "../../util/collections.ts";
import type { Delivery } from "../connection.ts";
import { blocks, type Fault } from "../fault.ts";
import { portText, workloadNames } from "../wording.ts";
import { listeningAt, listenOnAnyAddress, loopbackReach, MESH_EXCUSE, type Socket } from "./listening.ts";

export function boundToLoopback(pod: Pod, port: number, protocol: string): LoopbackPort | undefined {
  const bound = pod.ports.loopback.find((each) => each.port === port);
  // The kubelet sends a probe from the node, so its host says something only of a pod in the node's network.
  if (!bound || (bound.shownBy === "probe" && !pod.hostNetwork)) return undefined;
  // An argument names no protocol. It is about TCP, unless the pod declares the port only for another.
  const protocols = pod.ports.declared.filter(({ number }) => number === port).map((each) => each.protocol);
  const meant = protocols.length === 0 || protocols.includes("TCP") ? "TCP" : protocols[0];
  return protocol === meant ? bound : undefined;
}

/** Why connections may get through all the same, as a clause. */
function excuseOf(pod: Pod, bound: LoopbackPort): string | undefined {
  if (pod.ports.hasMeshProxy || pod.isInAmbientMesh) return MESH_EXCUSE;
  // To take the same port on the pod's IP, a proxy has to be told that IP.
  const proxy = pod.containers.find(
    ({ name, isRunning, variables }) => name !== bound.container && isRunning && variables.length > 0,
  );
  return proxy && `container ${proxy.name} may pass connections on`;
}

/** For pods that are bound alike. */
export function loopbackFault(pods: NonEmpty<Pod>, socket: Socket, bound: LoopbackPort): Fault {
  const [pod] = pods;
  const subject = `in ${workloadNames(pods)}, port ${portText(socket.port, socket.protocol)}`;
  const reach = `${bound.host}, ${loopbackReach(pod)}`;
  // On a node's address, a port that was private is open to all that can reach the node.
  const remedy = pod.hostNetwork
    ? `If the node's whole network may reach this port, make container ${bound.container} listen on the node's IP.`
    : listenOnAnyAddress(socket.family);
  const excuse = excuseOf(pod, bound);
  if (bound.shownBy === "binding" && !excuse) {
    return blocks("target-ports", {
      because: `${subject} is set to listen only on ${reach}`,
      remedy,
      isInferred: true,
    });
  }
  return {
    link: "target-ports",
    effect: "doubt",
    because:
      bound.shownBy === "probe"
        ? `${subject} is probed at ${bound.host}, and may listen only there`
        : `${subject} seems to listen only on ${reach}${excuse ? `, though ${excuse}` : ""}`,
    remedy: `See with --exec where it listens. ${remedy}`,
    isInferred: true,
  };
}

export interface LoopbackTarget {
  readonly target: BackendTarget;
  readonly pod: Pod;
  readonly socket: Socket;
  readonly bound: LoopbackPort;
  readonly fault: Fault;
}

/** The targets of a Service that are bound to loopback, unless `--exec` has seen their sockets. */
export const loopbackTargets = oncePerObject((service: Service, cluster): LoopbackTarget[] => {
  if (!readyReplicas(service, cluster).some(({ sample }) => sample.ports.loopback.length > 0)) return [];
  const found = knownForwardings(service, cluster).flatMap((forwarding) =>
    forwarding.targets.flatMap((target) => {
      const { pod, port } = target;
      if (!pod || port === undefined || !forwarding.port) return [];
      const socket = { family: forwarding.family, protocol: forwarding.port.protocol, port };
      const bound = boundToLoopback(pod, port, socket.protocol);
      const seen = bound && listeningAt({ service, forwarding, target }, cluster);
      return bound && (!seen || "code" in seen) ? { target, pod, socket, bound } : [];
    }),
  );
  const alike = groupBy(found, ({ pod, socket, bound }) =>
    JSON.stringify([socket, bound, pod.hostNetwork, excuseOf(pod, bound)]),
  );
  return alike.flatMap(([first, ...rest]) => {
    const pods: NonEmpty<Pod> = [first.pod, ...rest.map(({ pod }) => pod)];
    const fault: Fault = { ...loopbackFault(pods, first.socket, first.bound), rule: "service-target-port" };
    return [first, ...rest].map((each) => ({ ...each, fault }));
  });
});

const faultsByTarget = oncePerObject(
  (service: Service, cluster) => new Map(loopbackTargets(service, cluster).map(({ target, fault }) => [target, fault])),
);

export function loopbackPortAt({ service, target }: Delivery, cluster: Snapshot): Fault | undefined {
  return target.pod?.ports.loopback.length ? faultsByTarget(service, cluster).get(target) : undefined;
}
