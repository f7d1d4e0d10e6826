import { existsSync, mkdirSync, readdirSync, rmdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { ADVERTISED_ADDRESS, type ControlPlane } from "../control-plane.ts";
import { CLUSTER_RANGE, cniConfig, containerdConfig, kubeletConfig } from "./config.ts";
import { IMAGE } from "./image.ts";
import { type Daemon, must, run, waitFor } from "../processes.ts";
import { createSandbox, type Sandbox, shell } from "./sandbox.ts";
import { tool } from "../tools.ts";

export interface NodeOptions {
  readonly name: string;
  /** The node's addresses are 192.0.2.NUMBER and 2001:db8::NUMBER. */
  readonly number: number;
  /** The families that the CNI returns, in order. Leave it empty for a node without a CNI. */
  readonly cni: readonly ("IPv4" | "IPv6")[];
  /** Whether the CNI opens host ports, which makes each pod a little slower to start and stop. */
  readonly hasHostPorts?: boolean;
  readonly kubeletFlags?: readonly string[];
  /** Fields that replace those of the kubelet's usual configuration. */
  readonly kubeletSettings?: object;
}

export type ProxyMode = "iptables" | "nftables";

// The kubelet and containerd write to fixed paths and set machine-wide sysctls; here they get private ones.
const ISOLATE = `
  touch "$1/kubelet-program"
  mount --bind "$2" "$1/kubelet-program"
  for path in /run /var/lib /var/log; do mount -t tmpfs tmpfs "$path"; done
  for name in vm/overcommit_memory vm/panic_on_oom kernel/panic kernel/panic_on_oops \\
    kernel/keys/root_maxkeys kernel/keys/root_maxbytes; do
    [ -e "/proc/sys/$name" ] || continue
    cat "/proc/sys/$name" >"/run/\${name##*/}"
    mount --bind "/run/\${name##*/}" "/proc/sys/$name"
  done`;

const CONFIGURE_LINK = `
  ip addr add "192.0.2.$1/24" dev eth0
  ip addr add "2001:db8::$1/64" dev eth0 nodad
  ip link set eth0 up
  ip route add default via ${ADVERTISED_ADDRESS}
  ip -6 route add default via 2001:db8::1`;

// ICMP errors are not rationed, so that a connection which leads nowhere fails at once and does not time out.
const FORWARD = `
  sysctl -qw net.ipv4.ip_forward=1 net.ipv6.conf.all.forwarding=1 net.ipv4.icmp_ratelimit=0 net.ipv6.icmp.ratelimit=0`;

/** A real kubelet and containerd on a sandboxed machine. */
export class TestNode {
  readonly name: string;
  readonly directory: string;
  /** The addresses that it started with. */
  readonly addresses: Readonly<Record<"IPv4" | "IPv6", string>>;
  readonly #plane: ControlPlane;
  readonly #sandbox: Sandbox;
  readonly #network: Sandbox;
  readonly #hasHostPorts: boolean;
  #kubelet?: Daemon;
  #proxy?: Daemon;
  #proxyMode: ProxyMode = "iptables";

  private constructor(options: NodeOptions, plane: ControlPlane, sandbox: Sandbox, network: Sandbox) {
    const { name, number, hasHostPorts = false } = options;
    this.#hasHostPorts = hasHostPorts;
    this.name = name;
    this.addresses = { IPv4: `192.0.2.${number}`, IPv6: `2001:db8::${number}` };
    this.#network = network;
    this.directory = plane.workspace.path(name);
    this.#plane = plane;
    this.#sandbox = sandbox;
  }

  static async start(plane: ControlPlane, network: Sandbox, image: string, options: NodeOptions): Promise<TestNode> {
    const { name, number, cni, kubeletFlags = [], kubeletSettings } = options;
    const directory = plane.workspace.path(name);
    mkdirSync(join(directory, "cni"), { recursive: true });
    plane.workspace.onClose(() => removeCgroups(directory));
    const sandbox = await createSandbox(plane.workspace);
    const node = new TestNode(options, plane, sandbox, network);
    await node.shell(ISOLATE, directory, await tool("kubelet", plane.release));
    const attach = 'ip link add "$1" type veth peer name eth0 netns "$2"; ip link set "$1" master br0 up';
    await shell(network.enterNetwork, attach, `veth${number}`, sandbox.pid);
    await node.shell(CONFIGURE_LINK, String(number));

    await node.#startContainerd(image);
    writeFileSync(join(directory, "kubelet.json"), JSON.stringify({ ...kubeletConfig(directory), ...kubeletSettings }));
    await node.restartKubelet(kubeletFlags);
    const podCIDRs = await waitFor(`the podCIDRs of ${name}`, () => node.#field("{.spec.podCIDRs[*]}"));
    if (cni.length === 0) return node;
    node.setSubnets(
      cni.flatMap((family) => podCIDRs.split(" ").filter((cidr) => cidr.includes(":") === (family === "IPv6"))),
    );
    await waitFor(
      `${name} to be Ready`,
      async () => (await node.#field('{.status.conditions[?(@.type=="Ready")].status}')) === "True",
    );
    return node;
  }

  async #startContainerd(image: string): Promise<void> {
    const config = join(this.directory, "containerd.toml");
    writeFileSync(config, containerdConfig(this.directory));
    const daemon = this.#plane.workspace.start(`${this.name}-containerd`, this.#sandbox.enter, [
      "containerd",
      "--config",
      config,
    ]);
    const ctr = this.#ctr;
    await waitFor(`containerd on ${this.name}`, async () => {
      daemon.assertRunning();
      return existsSync(join(this.directory, "containerd.sock")) && (await run([...ctr, "version"])).code === 0;
    });
    await this.importImage(image);
  }

  async importImage(archive: string): Promise<void> {
    await must([...this.#ctr, "images", "import", "--snapshotter", "native", archive]);
  }

  /** Gives the cluster's one image a further name, for a pod that is recognised by its image. */
  async aliasImage(name: string): Promise<void> {
    await must([...this.#ctr, "images", "tag", "--force", IMAGE, name]);
  }

  get #ctr(): string[] {
    return [
      ...this.#sandbox.enter,
      "ctr",
      "--address",
      join(this.directory, "containerd.sock"),
      "--namespace",
      "k8s.io",
    ];
  }

  /** Kills a pod's containers and its sandbox, as a reboot would. */
  async killPod(name: string): Promise<void> {
    const ids = await must([...this.#ctr, "containers", "list", "-q", `labels."io.kubernetes.pod.name"==${name}`]);
    for (const id of ids.trim().split("\n")) await run([...this.#ctr, "tasks", "kill", "--signal=KILL", id]);
  }

  async #field(path: string): Promise<string> {
    this.#kubelet?.assertRunning();
    return (await this.#plane.tryKubectl(["get", "node", this.name, "-o", `jsonpath=${path}`])).stdout;
  }

  /** Runs a script on the machine. */
  shell(script: string, ...args: string[]): Promise<string> {
    return shell(this.#sandbox.enter, script, ...args);
  }

  setSubnets(subnets: readonly string[]): void {
    const config = cniConfig(this.directory, subnets, this.#hasHostPorts);
    writeFileSync(join(this.directory, "cni", "10-test.conflist"), JSON.stringify(config));
  }

  /** Routes the node's podCIDRs to it and starts kube-proxy, so that Services carry traffic to and from its pods. */
  async startProxy(mode: ProxyMode = "iptables"): Promise<void> {
    await shell(this.#network.enterNetwork, FORWARD);
    await this.shell(FORWARD);
    for (const cidr of (await this.#field("{.spec.podCIDRs[*]}")).split(" ")) {
      const own = this.addresses[cidr.includes(":") ? "IPv6" : "IPv4"];
      await shell(this.#network.enterNetwork, 'ip route add "$1" via "$2"', cidr, own);
      // Each pod has a route of its own. A packet for any other address would go back and forth until it expired.
      await this.shell('ip route add unreachable "$1"', cidr);
    }
    this.#proxyMode = mode;
    await this.restartProxy();
  }

  /** Freezes kube-proxy. Its rules stay, and no longer follow the cluster. */
  pauseProxy(): void {
    this.#proxy?.signal("STOP");
  }

  continueProxy(): void {
    this.#proxy?.signal("CONT");
  }

  /** A new kube-proxy writes all of its rules anew. */
  async restartProxy(): Promise<void> {
    await this.#proxy?.stop();
    this.#proxy = this.#plane.workspace.start(`${this.name}-proxy`, this.#sandbox.enterNetwork, [
      await tool("kube-proxy", this.#plane.release),
      `--kubeconfig=${this.#plane.kubeconfig}`,
      `--hostname-override=${this.name}`,
      `--cluster-cidr=${CLUSTER_RANGE}`,
      `--proxy-mode=${this.#proxyMode}`,
      "--oom-score-adj=0",
      // These limits are the whole machine's, so kube-proxy has to leave them alone.
      "--conntrack-max-per-core=0",
      "--conntrack-tcp-timeout-established=0s",
      "--conntrack-tcp-timeout-close-wait=0s",
    ]);
  }

  /** The containers keep running, and a test can then falsify a status without the kubelet correcting it. */
  async stopKubelet(): Promise<void> {
    await this.#kubelet?.stop();
    this.#kubelet = undefined;
  }

  async restartKubelet(flags: readonly string[]): Promise<void> {
    await this.stopKubelet();
    const path = (name: string): string => join(this.directory, name);
    this.#kubelet = this.#plane.workspace.start(`${this.name}-kubelet`, this.#sandbox.enter, [
      // When a test changes the node's address, the kubelet would take 45 s to notice that its connection is dead.
      ...["env", "HTTP2_READ_IDLE_TIMEOUT_SECONDS=2", "HTTP2_PING_TIMEOUT_SECONDS=8"],
      path("kubelet-program"),
      `--config=${path("kubelet.json")}`,
      `--kubeconfig=${this.#plane.kubeconfig}`,
      `--hostname-override=${this.name}`,
      `--root-dir=${path("kubelet")}`,
      `--cert-dir=${path("pki")}`,
      `--container-runtime-endpoint=unix://${path("containerd.sock")}`,
      ...(Number(this.#plane.release?.split(".")[1]) < 24 ? ["--container-runtime=remote"] : []),
      ...flags,
    ]);
  }
}

/** runc creates its cgroups on the host, so they remain after the sandbox has gone. */
async function removeCgroups(directory: string): Promise<void> {
  const tasks = join(directory, "state", "io.containerd.runtime.v2.task", "k8s.io");
  const containers = existsSync(tasks) ? readdirSync(tasks) : [];
  const root = "/sys/fs/cgroup";
  const parents = [".", ...readdirSync(root)].map((hierarchy) => join(root, hierarchy, "k8s.io")).filter(existsSync);
  for (const parent of parents) {
    for (const container of containers)
      await waitFor(`cgroup ${container} to empty`, () => tryRemove(join(parent, container)), 10);
    tryRemove(parent); // This fails, harmlessly, while another node still uses it.
  }
}

function tryRemove(cgroup: string): boolean {
  try {
    rmdirSync(cgroup);
    return true;
  } catch {
    return !existsSync(cgroup);
  }
}
