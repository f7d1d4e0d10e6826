// DaemonSets that stand in for the pods of kube-proxy and of a CNI, through which `--exec` reads a node.
import { existsSync } from "node:fs";
import type { ControlPlane } from "../control-plane.ts";
import { SYSTEM_PATH } from "../processes.ts";
import { onPath, Unavailable } from "../tools.ts";
import { IMAGE } from "./image.ts";
import type { TestNode } from "./test-node.ts";

export interface Agent {
  /** The name of its DaemonSet in kube-system, and its label `k8s-app`. */
  readonly name: string;
  /** All that its container can run. They are copies of the machine's programs. */
  readonly programs: readonly string[];
}

const SAVE_PROGRAMS = ["iptables", "ip6tables"].flatMap((family) => [`${family}-nft-save`, `${family}-legacy-save`]);

/** Like the real image, it has no `ip`. The pod only sleeps: the real kube-proxy is that of `TestNode.startProxy`. */
export const KUBE_PROXY_AGENT: Agent = {
  name: "kube-proxy",
  programs: ["sh", "sleep", "cat", "grep", "nft", ...SAVE_PROGRAMS],
};
/** Like the images of most CNIs, it has `ip`. It sets nothing up. */
export const CNI_AGENT: Agent = { name: "kube-router", programs: [...KUBE_PROXY_AGENT.programs, "ip"] };

export const LIBRARY_FOLDERS = ["/lib", "/lib64", "/usr/lib"].filter((folder) => existsSync(folder));

/** Each node has a /var/lib of its own, so the nodes can differ in their programs. */
const folderOf = (image: string): string => `/var/lib/programs/${image}`;

/** Copies programs of the machine into the /bin of the containers on a node that `withPrograms` gave this image name. */
export async function addPrograms(node: TestNode, image: string, programs: readonly string[]): Promise<void> {
  const paths = programs.map((program) => {
    const path = onPath(program, SYSTEM_PATH);
    if (!path) throw new Unavailable(`missing ${program}; run: apt-get install iptables nftables iproute2 curl`);
    return path;
  });
  await node.shell('folder=$1; shift; mkdir -p "$folder"; cp -f "$@" "$folder"', folderOf(image), ...paths);
}

/** This takes effect at once, even in a running container. */
export async function removeProgram(node: TestNode, image: string, program: string): Promise<void> {
  await node.shell('rm "$1/$2"', folderOf(image), program);
}

/** The part of a pod's spec whose one container has the programs of `addPrograms` in place of busybox. */
export function withPrograms(image: string, container: object = {}): object {
  const mounts = [
    { name: "programs", path: folderOf(image), mountPath: "/bin" },
    ...LIBRARY_FOLDERS.map((path, index) => ({ name: `libraries-${index}`, path, mountPath: path })),
  ];
  const volumeMounts = mounts.map(({ name, mountPath }) => ({ name, mountPath, readOnly: true }));
  return {
    containers: [{ name: "main", image: IMAGE, volumeMounts, ...container }],
    volumes: mounts.map(({ name, path }) => ({ name, hostPath: { path } })),
  };
}

/** Returns once the agent's pod runs on each of these nodes. */
export async function startAgent(plane: ControlPlane, nodes: readonly TestNode[], agent: Agent): Promise<void> {
  const { name, programs } = agent;
  await Promise.all(nodes.map((node) => addPrograms(node, name, programs)));
  const labels = { "k8s-app": name };
  const isOneOfThem = { key: "kubernetes.io/hostname", operator: "In", values: nodes.map((node) => node.name) };
  const nodeSelectorTerms = [{ matchExpressions: [isOneOfThem] }];
  const spec = {
    hostNetwork: true,
    affinity: { nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms } } },
    tolerations: [{ operator: "Exists" }],
    terminationGracePeriodSeconds: 0,
    ...withPrograms(name, { name, securityContext: { capabilities: { add: ["NET_ADMIN"] } } }),
  };
  await plane.create({
    apiVersion: "apps/v1",
    kind: "DaemonSet",
    metadata: { name, namespace: "kube-system", labels },
    spec: { selector: { matchLabels: labels }, template: { metadata: { labels }, spec } },
  });
  await plane.kubectl(["rollout", "status", `daemonset/${name}`, "-n", "kube-system", "--timeout=180s"]);
}

export async function stopAgent(plane: ControlPlane, { name }: Agent): Promise<void> {
  await plane.kubectl(["delete", "daemonsets,pods", "-n", "kube-system", "-l", `k8s-app=${name}`]);
}
