import { join } from "node:path";
import { IMAGE } from "./image.ts";

export const CLUSTER_RANGE = "10.244.0.0/16,fd00:244::/56";
export const CNI_PLUGINS = "/usr/lib/cni";

export function containerdConfig(directory: string): string {
  const path = (name: string): string => JSON.stringify(join(directory, name));
  const cri = 'plugins."io.containerd.grpc.v1.cri"';
  return `version = 2
root = ${path("containerd")}
state = ${path("state")}
disabled_plugins = ["io.containerd.internal.v1.opt"]
grpc.address = ${path("containerd.sock")}

[${cri}]
sandbox_image = "${IMAGE}"
# Lowering a process's OOM score takes CAP_SYS_RESOURCE, which CI machines often lack.
restrict_oom_score_adj = true
disable_apparmor = true
disable_hugetlb_controller = true
containerd.snapshotter = "native"

[${cri}.cni]
bin_dir = "${CNI_PLUGINS}"
conf_dir = ${path("cni")}
# Hand the kubelet the CNI's own order, so that its sorting has something to do.
ip_pref = "cni"
`;
}

export function kubeletConfig(directory: string): object {
  return {
    apiVersion: "kubelet.config.k8s.io/v1beta1",
    kind: "KubeletConfiguration",
    authentication: { anonymous: { enabled: true }, webhook: { enabled: false } },
    authorization: { mode: "AlwaysAllow" },
    cgroupsPerQOS: false,
    enforceNodeAllocatable: [],
    failSwapOn: false,
    makeIPTablesUtilChains: false,
    evictionHard: { "memory.available": "1Mi", "nodefs.available": "1Mi", "imagefs.available": "1Mi" },
    imageGCHighThresholdPercent: 100,
    resolvConf: "",
    volumePluginDir: join(directory, "volume-plugins"),
    nodeStatusUpdateFrequency: "2s",
    syncFrequency: "5s",
  };
}

/** The CNI returns one address from each subnet, in this order. */
export function cniConfig(directory: string, subnets: readonly string[], hasHostPorts: boolean): object {
  // The CNI fails if it has to add the same route twice.
  const defaultRoutes = new Set(subnets.map((subnet) => (subnet.includes(":") ? "::/0" : "0.0.0.0/0")));
  const ipam = {
    type: "host-local",
    dataDir: join(directory, "ipam"),
    ranges: subnets.map((subnet) => [{ subnet }]),
    routes: [...defaultRoutes].map((dst) => ({ dst })),
  };
  const portmap = { type: "portmap", capabilities: { portMappings: true } };
  return { cniVersion: "0.4.0", name: "test", plugins: [{ type: "ptp", ipam }, ...(hasHostPorts ? [portmap] : [])] };
}
