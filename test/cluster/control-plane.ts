import { generateKeyPairSync } from "node:crypto";
import { existsSync, writeFileSync } from "node:fs";
import { totalmem } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { Api } from "./api.ts";
import { Etcd, type Storable } from "./etcd.ts";
import { type Daemon, freePorts, must, type Result, run, type RunOptions, SYSTEM_PATH, waitFor } from "./processes.ts";
import { PROJECT_ROOT, tool } from "./tools.ts";
import { inWorkspace, type Workspace } from "./workspace.ts";

export const SERVICE_RANGE = "10.96.0.0/16,fd00:96::/112";
export const ADVERTISED_ADDRESS = "192.0.2.1";
/** Each user has the token `NAME-token` and a context of its name. Only `admin` starts with any rights. */
const USERS = ["admin", "guest", "limited"];

export interface ControlPlaneOptions {
  readonly release?: string;
  readonly apiserverFlags?: readonly string[];
  /** Objects to write into etcd before the apiserver starts. */
  readonly seed?: Iterable<Storable>;
  /** Starts something between the apiserver and etcd, and gives its URL. */
  readonly relayToEtcd?: (etcdURL: string, workspace: Workspace) => Promise<string>;
  /** Whether pods get their service account's token. They then cannot be created without the controller manager. */
  readonly mountsTokens?: boolean;
  /** Set for an etcd that never reports its progress, so that the apiserver's cache cannot show that it is current. */
  readonly isEtcdSilent?: boolean;
}

function succeeds(attempt: Promise<unknown>): Promise<boolean> {
  return attempt.then(
    () => true,
    () => false,
  );
}

/** A real etcd and kube-apiserver, and the real kubectl pointed at them. */
export class ControlPlane {
  readonly workspace: Workspace;
  readonly release?: string;
  readonly server: string;
  readonly kubeconfig: string;
  readonly certificate: string;
  /** The test process can reach `etcd` and `api` only if the control plane is on loopback. */
  readonly etcd: Etcd;
  readonly api: Api;
  readonly #enter: readonly string[];
  readonly #kubectl: string;
  #apiserverCommand: readonly string[] = [];
  #apiserver?: Daemon;

  private constructor(
    workspace: Workspace,
    enter: readonly string[],
    kubectl: string,
    server: string,
    etcd: string,
    release?: string,
  ) {
    this.release = release;
    this.workspace = workspace;
    this.server = server;
    this.kubeconfig = workspace.path("kubeconfig");
    this.certificate = workspace.path("pki", "apiserver.crt");
    this.#enter = enter;
    this.#kubectl = kubectl;
    this.etcd = new Etcd(etcd);
    this.api = new Api(server, this.certificate);
  }

  /** Starts a control plane on 127.0.0.1, which needs neither root nor Linux. */
  static onLoopback(options: ControlPlaneOptions = {}): Promise<ControlPlane> {
    return inWorkspace((workspace) => ControlPlane.inWorkspace(workspace, options));
  }

  /** Starts a control plane on 127.0.0.1 in a given workspace, so that its flags can name files there. */
  static inWorkspace(workspace: Workspace, options: ControlPlaneOptions): Promise<ControlPlane> {
    // The apiserver refuses to publish a loopback address as its endpoint.
    const apiserverFlags = ["--endpoint-reconciler-type=none", ...(options.apiserverFlags ?? [])];
    return ControlPlane.start(workspace, [], "127.0.0.1", { ...options, apiserverFlags });
  }

  /** `enter` is the command prefix that joins the network on which `host` is found. */
  static async start(
    workspace: Workspace,
    enter: readonly string[],
    host: string,
    options: ControlPlaneOptions,
  ): Promise<ControlPlane> {
    const { release, apiserverFlags = [], seed, relayToEtcd, mountsTokens, isEtcdSilent } = options;
    const etcd = await tool("etcd", release);
    const apiserver = await tool("kube-apiserver", release);
    const kubectl = await tool("kubectl");
    const [clientPort = 0, peerPort = 0, port = 0] = await freePorts(3);
    const etcdURL = `http://127.0.0.1:${clientPort}`;
    const peerURL = `http://127.0.0.1:${peerPort}`;
    const plane = new ControlPlane(workspace, enter, kubectl, `https://${host}:${port}`, etcdURL, release);
    const tokens = workspace.path("tokens.csv");
    const signingKey = workspace.path("service-account.key");
    writeFileSync(
      tokens,
      USERS.map((user) => `${user}-token,${user},${user}${user === "admin" ? ",system:masters" : ""}\n`).join(""),
    );
    writeFileSync(
      signingKey,
      generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey.export({ type: "pkcs1", format: "pem" }),
    );
    writeFileSync(plane.kubeconfig, JSON.stringify(plane.#config()));

    const etcdDaemon = workspace.start("etcd", enter, [
      etcd,
      `--data-dir=${workspace.path("etcd")}`,
      `--listen-client-urls=${etcdURL}`,
      `--advertise-client-urls=${etcdURL}`,
      `--listen-peer-urls=${peerURL}`,
      "--unsafe-no-fsync",
      "--quota-backend-bytes=8000000000",
      // A current etcd reports its progress when the apiserver asks. This old one can only do so at intervals. Each report
      // costs the apiserver work, and only the long lists of a seeded cluster wait for one.
      ...(isEtcdSilent ? [] : [`--experimental-watch-progress-notify-interval=${seed ? 100 : 400}ms`]),
    ]);
    if (seed) {
      await waitFor("etcd", () => succeeds(plane.etcd.store([])));
      await plane.etcd.store(seed);
    }
    plane.#apiserverCommand = [
      // With a large cluster, the apiserver would otherwise fill the memory before it collects its garbage.
      ...["env", `GOMEMLIMIT=${Math.floor(totalmem() / 2)}`],
      apiserver,
      `--etcd-servers=${(await relayToEtcd?.(etcdURL, workspace)) ?? etcdURL}`,
      `--bind-address=${host}`,
      `--secure-port=${port}`,
      `--advertise-address=${ADVERTISED_ADDRESS}`,
      `--cert-dir=${workspace.path("pki")}`,
      `--service-cluster-ip-range=${SERVICE_RANGE}`,
      `--token-auth-file=${tokens}`,
      "--authorization-mode=RBAC",
      "--service-account-issuer=https://kubernetes.default.svc",
      `--service-account-key-file=${signingKey}`,
      `--service-account-signing-key-file=${signingKey}`,
      ...(mountsTokens ? [] : ["--disable-admission-plugins=ServiceAccount"]),
      "--kubelet-preferred-address-types=InternalIP",
      ...apiserverFlags,
    ];
    await plane.startAPIServer(seed ? 900 : undefined, etcdDaemon);
    return plane;
  }

  /** Returns once it is ready. It gives up early if the apiserver or one of the other daemons exits. */
  async startAPIServer(seconds?: number, ...others: Daemon[]): Promise<void> {
    const apiserver = this.workspace.start("kube-apiserver", this.#enter, this.#apiserverCommand);
    this.#apiserver = apiserver;
    for (const path of ["/readyz", "/api/v1/namespaces/default/services/kubernetes"]) {
      const isServed = async (): Promise<boolean> => {
        for (const daemon of [...others, apiserver]) daemon.assertRunning();
        return existsSync(this.certificate) && (await this.#serves(path));
      };
      await waitFor(`the apiserver to serve ${path}`, isServed, seconds);
    }
  }

  async killAPIServer(): Promise<void> {
    await this.#apiserver?.stop();
  }

  #serves(path: string): Promise<boolean> {
    const isOnLoopback = this.#enter.length === 0;
    return succeeds(isOnLoopback ? this.api.request("GET", path) : this.kubectl(["get", "--raw", path]));
  }

  #config(): object {
    return {
      apiVersion: "v1",
      kind: "Config",
      "current-context": "admin",
      clusters: [{ name: "test", cluster: { server: this.server, "certificate-authority": this.certificate } }],
      users: USERS.map((name) => ({ name, user: { token: `${name}-token` } })),
      contexts: USERS.map((name) => ({ name, context: { cluster: "test", user: name } })),
    };
  }

  /** Gives the command line and options that run kubectl. It inherits no variable, so it never finds the user's kubeconfig. */
  invocation(args: readonly string[], options: RunOptions = {}): [string[], RunOptions] {
    const PATH = [join(PROJECT_ROOT, "bin"), dirname(process.execPath), SYSTEM_PATH, dirname(this.#kubectl)].join(
      delimiter,
    );
    const env = { PATH, HOME: this.workspace.directory, KUBECONFIG: this.kubeconfig, ...options.env };
    return [[...this.#enter, this.#kubectl, ...args], { cwd: this.workspace.directory, ...options, env }];
  }

  tryKubectl(args: readonly string[], options: RunOptions = {}): Promise<Result> {
    return run(...this.invocation(args, options));
  }

  kubectl(args: readonly string[], options: RunOptions = {}): Promise<string> {
    return must(...this.invocation(args, options));
  }

  /** Runs the built plugin through kubectl, as a user does. */
  plugin(args: readonly string[], options: RunOptions = {}): Promise<Result> {
    return this.tryKubectl(["network-inspect", ...args], options);
  }

  async get(...args: string[]): Promise<unknown> {
    return JSON.parse(await this.kubectl(["get", ...args, "-o", "json"]));
  }

  async create(...items: object[]): Promise<void> {
    const input = JSON.stringify({ apiVersion: "v1", kind: "List", items });
    await this.kubectl(["create", "--validate=false", "-f", "-"], { input });
  }

  /** Lists in `status` replace the stored ones whole. */
  async setStatus(object: readonly string[], status: object): Promise<void> {
    await this.kubectl(["patch", ...object, "--subresource=status", "--type=merge", "-p", JSON.stringify({ status })]);
  }

  stop(): Promise<void> {
    return this.workspace.close();
  }
}
