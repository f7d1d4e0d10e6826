import { existsSync } from "node:fs";
import { join } from "node:path";
import { ADVERTISED_ADDRESS, ControlPlane, type ControlPlaneOptions, SERVICE_RANGE } from "./control-plane.ts";
import { buildImage, BUSYBOX } from "./node/image.ts";
import { CLUSTER_RANGE, CNI_PLUGINS } from "./node/config.ts";
import { type NodeOptions, TestNode } from "./node/test-node.ts";
import { SYSTEM_PATH } from "./processes.ts";
import { createSandbox, shell } from "./node/sandbox.ts";
import { onPath, tool, Unavailable } from "./tools.ts";
import { inWorkspace, type Workspace } from "./workspace.ts";

export interface FullCluster {
  readonly plane: ControlPlane;
  /** The command prefix that joins the control plane's network. */
  readonly enterNetwork: readonly string[];
  addNode(options: NodeOptions): Promise<TestNode>;
  stop(): Promise<void>;
}

const DEBIAN_PACKAGES = "containerd runc containernetworking-plugins busybox-static iptables iproute2";

const CREATE_BRIDGE = `
  ip link add br0 address 02:00:00:00:00:01 type bridge
  ip addr add ${ADVERTISED_ADDRESS}/24 dev br0
  ip addr add 2001:db8::1/64 dev br0 nodad
  ip link set br0 up`;

function requireNodePrograms(): void {
  if (process.platform !== "linux" || process.getuid?.() !== 0)
    throw new Unavailable("real kubelets need Linux and root");
  const missing = [
    ...["containerd", "ctr", "runc", "ip", "iptables", "unshare", "nsenter"].filter(
      (name) => !onPath(name, SYSTEM_PATH),
    ),
    ...[BUSYBOX, join(CNI_PLUGINS, "ptp")].filter((path) => !existsSync(path)),
  ];
  if (missing.length > 0)
    throw new Unavailable(`missing ${missing.join(", ")}; run: apt-get install ${DEBIAN_PACKAGES}`);
}

/** A dual-stack control plane with its controllers, on a network of its own to which nodes can be added. */
export async function startFullCluster(
  release?: string,
  apiserverFlagsIn: (workspace: Workspace) => Promise<string[]> = () => Promise.resolve([]),
  { mountsTokens }: Pick<ControlPlaneOptions, "mountsTokens"> = {},
): Promise<FullCluster> {
  requireNodePrograms();
  return inWorkspace(async (workspace) => {
    const network = await createSandbox(workspace);
    await shell(network.enterNetwork, CREATE_BRIDGE);
    const options = { release, mountsTokens, apiserverFlags: await apiserverFlagsIn(workspace) };
    const plane = await ControlPlane.start(workspace, network.enterNetwork, ADVERTISED_ADDRESS, options);
    const common = [`--kubeconfig=${plane.kubeconfig}`, "--leader-elect=false", "--secure-port=0"];
    workspace.start("kube-controller-manager", network.enterNetwork, [
      await tool("kube-controller-manager", release),
      ...common,
      `--service-cluster-ip-range=${SERVICE_RANGE}`,
      `--root-ca-file=${plane.certificate}`,
      "--allocate-node-cidrs",
      `--cluster-cidr=${CLUSTER_RANGE}`,
      `--flex-volume-plugin-dir=${workspace.path("volume-plugins")}`,
      // This keeps a node Ready after a test has stopped its kubelet.
      "--node-monitor-grace-period=1h",
    ]);
    workspace.start("kube-scheduler", network.enterNetwork, [await tool("kube-scheduler", release), ...common]);
    const image = await buildImage(workspace.path("image"));
    return {
      plane,
      enterNetwork: network.enterNetwork,
      addNode: (options) => TestNode.start(plane, network, image, options),
      stop: () => workspace.close(),
    };
  });
}
