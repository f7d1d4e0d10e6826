export interface Flag {
  readonly describe: string;
  readonly short?: string;
  /** What the value looks like, for help. Absent on a switch. */
  readonly value?: string;
  readonly group:
    "Scope" | "Cluster" | "Facts that the API may hide" | "What if, for a node" | "Result" | typeof CONNECTION;
}

/** Help only names these, as they are kubectl's own. */
export const CONNECTION = 'Connection, as in "kubectl options"';

export const OUTPUT_FORMATS = ["table", "wide", "json", "yaml"] as const;
export const REPORT_FORMATS = [...OUTPUT_FORMATS, "junit"] as const;
export const SNAPSHOT_FORMATS = ["json", "yaml"] as const;
export const POD_CIDR_USES = ["used", "ignored"] as const;
export const FAIL_LEVELS = ["error", "warning", "info", "never"] as const;

export const FLAGS = {
  namespace: {
    group: "Scope",
    short: "n",
    value: "NAME",
    describe: "Report on this namespace (default: the context's, or all that the files hold)",
  },
  "all-namespaces": { group: "Scope", short: "A", describe: "Report on all namespaces" },
  selector: {
    group: "Scope",
    short: "l",
    value: "SELECTOR",
    describe: "Report on objects with these labels, as in kubectl get",
  },
  rule: { group: "Scope", value: "IDS", describe: "Run only these rules; repeatable, or joined by commas" },
  "skip-rule": { group: "Scope", value: "IDS", describe: "Leave out these rules" },
  exec: {
    group: "Scope",
    describe: "Also read IP variables and /etc/hosts inside running containers; needs pods/exec",
  },
  filename: {
    group: "Cluster",
    short: "f",
    value: "PATH",
    describe: "Read saved objects or a dump (file, directory or .tar.gz) in place of the API; repeatable, - for stdin",
  },
  kubeconfig: { group: "Cluster", value: "FILE", describe: "The kubeconfig to use" },
  context: { group: "Cluster", value: "NAME", describe: "The kubeconfig context to use" },
  "chunk-size": { group: "Cluster", value: "N", describe: "Objects in a page; 0 for all at once (default 500)" },
  "request-timeout": { group: "Cluster", value: "DURATION", describe: "Give up on a request after this long" },
  "service-cidr": {
    group: "Facts that the API may hide",
    value: "CIDRS",
    describe: "The Service ranges, joined by commas",
  },
  "cluster-cidr": {
    group: "Facts that the API may hide",
    value: "CIDRS",
    describe: "The ranges that podCIDRs are cut from, joined by commas",
  },
  "pod-cidrs": {
    group: "Facts that the API may hide",
    value: "USE",
    describe: "Whether the CNI takes pod IPs from podCIDRs: used or ignored",
  },
  "server-version": {
    group: "Facts that the API may hide",
    value: "VERSION",
    describe: "The apiserver's release, such as 1.21.2",
  },
  "node-ip": {
    group: "What if, for a node",
    value: "IPS",
    describe: "The kubelet's flag: one IP, a pair, or empty for none",
  },
  "cloud-address": {
    group: "What if, for a node",
    value: "TYPE=IP",
    describe: "An address that the cloud reports; repeat it, in the cloud's order",
  },
  output: {
    group: "Result",
    short: "o",
    value: "FORMAT",
    describe: "table (default), wide, json, yaml or, for a report, junit",
  },
  role: { group: "Result", describe: "Print the smallest read-only role that lets every rule run" },
  grace: {
    group: "Result",
    value: "DURATION",
    describe: "How long a new state may settle, such as 30s or 0 (default 2m; 5m for nodes)",
  },
  "as-of": { group: "Result", value: "TIME", describe: "Measure ages from this RFC 3339 time, or now" },
  "fail-on": {
    group: "Result",
    value: "LEVEL",
    describe: "Exit 1 from this severity up: error, warning (default), info or never",
  },
  baseline: { group: "Result", value: "FILE", describe: "Accept the findings of this earlier JSON or YAML report" },
  "allow-partial": {
    group: "Result",
    describe: "Exit 0, not 3, when a forbidden or failed read kept rules from running",
  },
  cluster: { group: CONNECTION, value: "NAME", describe: "The kubeconfig cluster to use" },
  user: { group: CONNECTION, value: "NAME", describe: "The kubeconfig user to use" },
  server: { group: CONNECTION, short: "s", value: "URL", describe: "The apiserver's address" },
  "tls-server-name": { group: CONNECTION, value: "NAME", describe: "The name to expect in the server's certificate" },
  "insecure-skip-tls-verify": { group: CONNECTION, describe: "Do not check the server's certificate" },
  "certificate-authority": { group: CONNECTION, value: "FILE", describe: "The authority to trust" },
  "client-certificate": { group: CONNECTION, value: "FILE", describe: "The certificate to log in with" },
  "client-key": { group: CONNECTION, value: "FILE", describe: "That certificate's key" },
  token: { group: CONNECTION, value: "TOKEN", describe: "The bearer token to log in with" },
  username: { group: CONNECTION, value: "NAME", describe: "The user for basic authentication" },
  password: { group: CONNECTION, value: "PASSWORD", describe: "That user's password" },
  as: { group: CONNECTION, value: "USER", describe: "Impersonate this user" },
  "as-group": { group: CONNECTION, value: "GROUP", describe: "Impersonate this group; repeatable" },
  "as-uid": { group: CONNECTION, value: "UID", describe: "Impersonate this UID" },
  "as-user-extra": { group: CONNECTION, value: "KEY=VALUE", describe: "Impersonate this extra; repeatable" },
  "disable-compression": { group: CONNECTION, describe: "Do not ask for compressed answers" },
  kuberc: { group: CONNECTION, value: "FILE", describe: "The preferences that limit credential plugins" },
  v: { group: CONNECTION, short: "v", value: "LEVEL", describe: "From 6 up, log each request to stderr" },
  "cache-dir": { group: CONNECTION, value: "DIR", describe: "Has no effect, as nothing is cached" },
} as const satisfies Record<string, Flag>;

export type FlagName = keyof typeof FLAGS;
export const FLAG_NAMES = Object.keys(FLAGS) as FlagName[];

export function flagInfo(name: FlagName): Flag {
  return FLAGS[name];
}

/** These flags, with all that say where the cluster is and what it hides, in the order of the help. */
export function withSourceFlags(...own: FlagName[]): FlagName[] {
  return FLAG_NAMES.filter(
    (name) => own.includes(name) || !["Scope", "What if, for a node", "Result"].includes(FLAGS[name].group),
  );
}
