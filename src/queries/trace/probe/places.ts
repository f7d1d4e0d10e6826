// Names the place at which test connections die, and says which computed faults lie there.
import { kubectl } from "../../../advice/kubectl.ts";
import { type Leg, stops } from "../../../connections/leg.ts";
import { workloadNames } from "../../../connections/wording.ts";
import { wereNodesRead } from "../../../facts/nodes/state.ts";
import { whatMustPass } from "../../../facts/nodes/transport.ts";
import type { ProbeOutcome } from "../../../model/probe.ts";
import type { HopID } from "../../../model/trace.ts";
import { qualifiedName } from "../../../resources/reference.ts";
import { type Break, type Found, isOfRule } from "./evidence.ts";
import type { Prober } from "./prober.ts";
import type { Direct } from "./ways.ts";
import { endText, symptomText, withExec } from "./wording.ts";

/** How others have fared at the backend. An outcome that shows nothing is left out. */
export interface Witnesses {
  readonly itself?: ProbeOutcome;
  readonly neighbour?: ProbeOutcome;
  readonly apiserver?: ProbeOutcome;
}

/** How the client has fared at the backend. */
export interface Failure {
  readonly outcome: ProbeOutcome;
  /** Whether another backend on the same node has answered. */
  readonly isAlone: boolean;
}

/** A sure fault explains a failure wherever it lies. One that is not has to lie at one of these hops. */
function within(...hops: HopID[]): (fault: Found, hop: HopID) => boolean {
  return (fault, hop) => hop !== "name" && !isOfRule(fault, "node-mtu") && (stops(fault) || hops.includes(hop));
}

/** The address that is dialled fails. `backends` says whether they answer directly, or that it fails only sometimes. */
export function atFront(
  leg: Leg,
  failure: ProbeOutcome,
  backends: "answer" | "sometimes" | "untried",
  prober: Prober,
): Break {
  const { service, proxyNode, way, address } = leg;
  const what = service ? `Service ${qualifiedName(service)}` : (address?.text ?? "the address");
  const symptom = symptomText(failure, `${backends === "sometimes" ? "some " : ""}test connections to ${what}`);
  const common = {
    hop: leg.steps.service ? "service" : "nodes",
    symptom,
    couldBe: within("service", "nodes"),
  } as const;
  if (backends === "untried") {
    return {
      ...common,
      because: symptom,
      remedy: withExec("Check what is meant to answer at that address.", prober.cluster),
    };
  }
  const evidence = `${symptom}, though the backends answer directly`;
  if (!proxyNode) {
    const remedy = "Check the load balancer, or whatever else takes that address to the backends.";
    return { ...common, because: `it dies before the backends: ${evidence}`, remedy: withExec(remedy, prober.cluster) };
  }
  const orBefore = way?.isTranslatedAtHome ? "" : ", or on the way to that node";
  const remedy = `Check kube-proxy, or what replaces it, on node ${proxyNode.name}.`;
  return {
    ...common,
    because: `it dies in the Service rules of node ${proxyNode.name}${orBefore}: ${evidence}`,
    remedy: withExec(remedy, prober.cluster),
  };
}

/** The client cannot connect to the backend's own address. */
export function onTheWay(
  leg: Leg,
  backend: Direct,
  { outcome: failure, isAlone }: Failure,
  witnesses: Witnesses,
  prober: Prober,
): Break {
  const { pod, node, port } = backend;
  const { itself, neighbour, apiserver } = witnesses;
  const symptom = symptomText(failure);
  const target = endText(backend);
  const toTarget = symptomText(failure, `test connections to ${target}`);
  const listens = [itself, neighbour, apiserver].includes("answered");

  if (!listens && (itself !== undefined || failure === "refused")) {
    const ownAttempt = itself === undefined ? "" : ", and it cannot connect to itself either";
    return {
      hop: "port",
      symptom,
      because: `it dies at the backend: ${toTarget}${ownAttempt}`,
      remedy: `Make sure that it listens on port ${port} at ${backend.ip.text}, and not only on loopback.`,
      kubectl: pod && [kubectl("describe", pod)],
      couldBe: within("service", "port"),
    };
  }
  // The replicas on a node often share its break, which is then told once.
  const toWorkload = pod && !isAlone ? symptomText(failure, `test connections to ${workloadNames([pod])}`) : toTarget;
  const onNodes = within("egress-policy", "nodes", "ingress-policy");
  const couldBe = (fault: Found, hop: HopID): boolean => fault.rule !== "node-service-rules" && onNodes(fault, hop);
  const common = { hop: "nodes", symptom, couldBe } as const;
  const from = leg.client.node;
  if (!node || !from) {
    const remedy = withExec(`Check the routes and firewalls on the way to ${target}.`, prober.cluster);
    return { ...common, because: `it dies on the way to ${target}: ${symptom}`, remedy };
  }
  const checkNode = withExec(`Check forwarding, the firewall and the CNI on node ${node.name}.`, prober.cluster);
  if (from.name === node.name)
    return { ...common, because: `it dies on node ${node.name}: ${toWorkload}`, remedy: checkNode };

  // The neighbour has opened a new connection, whereas the apiserver may have used old ones.
  if (neighbour !== undefined && neighbour !== "answered") {
    const because = `it dies at the backend's node ${node.name}: ${toWorkload}, and a pod beside it cannot connect either`;
    return { ...common, because, remedy: checkNode };
  }
  const between = mustPass(leg, backend, prober);
  if (neighbour === "answered" || apiserver === "answered") {
    const passing = neighbour === "answered" ? "a pod beside it" : "the apiserver";
    const because = `it dies between nodes ${from.name} and ${node.name}: ${toWorkload}, though ${passing} gets through`;
    return { ...common, because, remedy: between };
  }
  if (leg.areNodesSeen) {
    const because = `it dies between nodes ${from.name} and ${node.name}: ${toWorkload}, and neither node shows why`;
    return { ...common, because, remedy: between };
  }
  // Many apiservers have no way to any pod, so their failure alone does not rule the network out.
  const because =
    apiserver === undefined
      ? `it dies between nodes ${from.name} and ${node.name}, or on one of them: ${toWorkload}`
      : `it dies at the backend's node ${node.name}, or on the way there: ${toWorkload}, and the apiserver cannot connect either`;
  return { ...common, because, remedy: `Check forwarding and the firewall on node ${node.name}. ${between}` };
}

function mustPass({ client, areNodesSeen }: Leg, { pod, node, ip, port }: Direct, prober: Prober): string {
  const isOfPodNetwork = pod !== undefined && !pod.hostNetwork;
  const what =
    client.node && node && isOfPodNetwork
      ? whatMustPass(client.node, node, ip, prober.cluster)
      : `TCP ${port} to ${ip.text}`;
  const remedy = `Make sure that the network between the nodes passes ${what}.`;
  if (areNodesSeen) return remedy;
  const unread = wereNodesRead(prober.cluster) ? "--exec could not read them all" : "add --exec to read them";
  return `${remedy} The nodes' own routes and firewalls are suspects too; ${unread}.`;
}
