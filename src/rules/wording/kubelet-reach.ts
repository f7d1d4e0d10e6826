import { OLD_VARIABLES } from "../../advice/remedies.ts";
import { type ConnectionFault, dialled } from "../../facts/nodes/kubelet-reach.ts";
import type { Node } from "../../resources/core/node.ts";
import type { Discrepancy } from "../rule.ts";

type Wording = Pick<Discrepancy, "message" | "remedy" | "sharedRemedy">;

const MOVED =
  "the machine's address has changed under a fixed --node-ip, and the kubelet goes on reporting the old one";
const COMPARE = `compare the machine's addresses with the kubelet's --node-ip. If they differ, correct the flag and restart the kubelet. ${OLD_VARIABLES}`;
const CHECK_NAME = "If the apiserver dials nodes by name, first check what that name resolves to on the control plane.";

/** For each fault, what it means, and what to do on the node. */
const DIAGNOSES: Record<
  Exclude<ConnectionFault, "name of another address">,
  readonly [meaning: string, fix: string]
> = {
  "no machine": [
    `Nothing answers at its address. Most likely ${MOVED}.`,
    `${COMPARE} If they agree, look for a firewall that rejects the kubelet's port.`,
  ],
  silence: [
    `Either ${MOVED}, or a firewall drops the traffic.`,
    `${COMPARE} If they agree, open the kubelet's port to the control plane. ${CHECK_NAME}`,
  ],
  "no listener": [
    "The machine at its address refuses the connection. The kubelet has just stopped or is bound to another address, or another machine has taken over an address that --node-ip still names.",
    `check that the kubelet runs and listens on the node's address. Then ${COMPARE}`,
  ],
  "no route": [
    "The apiserver's machine has no route to the node's address.",
    `start the kubelet's --node-ip with an address of a network and IP family that the control plane has, and restart the kubelet. ${OLD_VARIABLES}`,
  ],
  "unknown name": [
    "The apiserver dials the node by a name that it cannot resolve.",
    "check the host name, and add it to the DNS that the control plane uses. Or put InternalIP first in the apiserver's --kubelet-preferred-address-types.",
  ],
  "certificate for another address": [
    "The certificate that it is shown is not for the node's address. Either the address has changed since the certificate was issued, or another machine has it now.",
    `check that the machine has the address that the node lists. If so, have the kubelet's serving certificate issued again for it. ${CHECK_NAME}`,
  ],
  "no certificate": [
    "The kubelet has no serving certificate. It waits for one to be approved, which Kubernetes does not do by itself.",
    'the kubelet has asked for one. Look for its pending CSR with "kubectl get csr", check its requestor and addresses, and approve it with "kubectl certificate approve NAME".',
  ],
  handshake: [
    "The TLS handshake fails, as it does if the kubelet's serving certificate has expired or is not trusted.",
    'check the kubelet\'s serving certificate. If the kubelet asks for one itself, "kubectl get csr" shows whether that waits for approval.',
  ],
  other: [
    "The apiserver's error is in the evidence.",
    "check the node's address, and any tunnel from the control plane, such as a Konnectivity agent.",
  ],
};

export function whyUnreachable(node: Node, fault: ConnectionFault, connectionError: string): Wording {
  const { name } = node;
  const effect = `Node ${name} is Ready, but the apiserver cannot reach its kubelet, so kubectl logs and exec fail there.`;
  if (fault === "name of another address") {
    const fix = (whose: string): string =>
      `Correct ${whose} in /etc/hosts on the control plane's machines, or in their DNS, and restart the apiserver if it keeps the old entry. Or put InternalIP first in its --kubelet-preferred-address-types.`;
    return {
      message: `${effect} The node's name resolves to ${dialled(connectionError).ip?.text ?? "an IP"} on the control plane, which is not an address of the node.`,
      remedy: fix(`the name of ${name}`),
      sharedRemedy: fix("the names of these nodes"),
    };
  }
  const [meaning, fix] = DIAGNOSES[fault];
  return {
    message: `${effect} ${meaning}`,
    remedy: `On ${name}, ${fix}`,
    sharedRemedy: `On each of these nodes, ${fix}`,
  };
}

export function otherKubelet({ name }: Node, otherNode: string): Wording {
  return {
    message: `The address of node ${name} leads the apiserver to the kubelet of ${otherNode}, so kubectl logs and exec go to the wrong machine. Most likely ${MOVED}.`,
    remedy: `On ${name}, ${COMPARE} ${CHECK_NAME}`,
  };
}
