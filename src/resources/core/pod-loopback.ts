// Finds the ports that a pod's spec binds to loopback. Most mentions of loopback are of another kind: a sidecar dials it,
// a public URL has it as a default, or a proxy takes the same port on the pod's IP. So each sign is weighed here.
import { uniqueBy } from "../../util/collections.ts";
import {
  commandWords,
  configuredPorts,
  LOOPBACK_HOST,
  NAMES_LISTENER,
  type Setting,
  settingsIn,
  textOfVariable,
  toPort,
  valueOf,
} from "./pod-port-settings.ts";
import type { PortsOfContainer as Container } from "./pod-ports.ts";
import { savedTable, withTable } from "./pod-saved-variable.ts";

const SIGNS = ["binding", "hint", "probe"] as const;

export interface LoopbackPort {
  readonly container: string;
  /** Such as `127.0.0.1` or `localhost`. */
  readonly host: string;
  readonly port: number;
  /**
   * - `binding`: an argument or variable says where the program listens.
   * - `hint`: one may say so, such as the variable HOST, which many programs use only to write links.
   * - `probe`: a probe goes there, which it also can if the program listens on every address.
   */
  readonly shownBy: (typeof SIGNS)[number];
}

type Sign = Omit<LoopbackPort, "container">;

const NONE: readonly LoopbackPort[] = [];
const SAVED_VARIABLE = "PORTS_ON_LOOPBACK";
const MENTIONS_LOOPBACK = /127\.|localhost|::1/;
const WILDCARD = /^(?:0\.0\.0\.0|::|\[::\])$/;
const SEVERAL_COMMANDS = /[;&|\n]\s*\S/;

/** Flags that servers use for their own address, although they do not say "listen" or "bind". */
const SERVER_FLAG = /^--?(?:metrics-addr|(?:metrics|https?)-address)$/;
/** Servers and clients both use these. */
const AMBIGUOUS_FLAG = /^(?:--?(?:host|hostname|addr|address|ip|http)|-[blp]|runserver)$/;
const AMBIGUOUS_VARIABLE = /^(?:(?:app|http|server)_)?(?:host|addr|address)$/;

/** The ports on which Kubernetes' own servers listen at `--bind-address`, unless `--secure-port` gives another. */
export const SECURE_PORTS: ReadonlyMap<string, number> = new Map([
  ["kube-apiserver", 6443],
  ["kube-controller-manager", 10257],
  ["cloud-controller-manager", 10258],
  ["kube-scheduler", 10259],
]);

/** Older releases also serve plain HTTP at `--address`, on these unless `--port` gives another. */
const INSECURE_PORTS: ReadonlyMap<string, number> = new Map([
  ["kube-controller-manager", 10252],
  ["kube-scheduler", 10251],
]);

/** `containers` are those that keep running. */
export function loopbackPorts(containers: readonly Container[]): readonly LoopbackPort[] {
  if (!containers.some(mentionsLoopback)) return NONE;
  const saved = savedTable(containers, SAVED_VARIABLE);
  if (saved) return saved.flatMap(savedPort);

  const found = containers.flatMap((container) => {
    const others = containers.filter((each) => each !== container);
    return [...signsInSettings(container, others.length === 0), ...signsInProbes(container)]
      .filter(({ port }) => !isProbedAtPodIP(port, containers) && !others.some((each) => takesPort(each, port)))
      .map(({ host, port, shownBy }) => ({ container: container.name ?? "", host, port, shownBy }));
  });
  const strongestFirst = SIGNS.flatMap((sign) => found.filter(({ shownBy }) => shownBy === sign));
  return uniqueBy(strongestFirst, ({ port }) => String(port));
}

/** A quick test that spares most pods the rest. */
function mentionsLoopback(container: Container): boolean {
  const { livenessProbe, readinessProbe, startupProbe } = container;
  return (
    container.env.some((variable) => MENTIONS_LOOPBACK.test(valueOf(variable))) ||
    commandWords(container).some((word) => MENTIONS_LOOPBACK.test(word)) ||
    [livenessProbe, readinessProbe, startupProbe].some(({ httpGet, tcpSocket }) => httpGet.host ?? tcpSocket.host)
  );
}

function probesOf({ livenessProbe, readinessProbe, startupProbe, ports }: Container): Partial<Sign>[] {
  return [livenessProbe, readinessProbe, startupProbe].map(({ httpGet, tcpSocket, grpc }) => {
    const port = httpGet.port ?? tcpSocket.port ?? grpc.port;
    const number = typeof port === "string" ? ports.find(({ name }) => name === port)?.containerPort : port;
    return { host: httpGet.host ?? tcpSocket.host, port: number };
  });
}

function probesOnLoopback(container: Container): Sign[] {
  return probesOf(container).flatMap(({ host = "", port }) =>
    port !== undefined && LOOPBACK_HOST.test(host) ? { host, port, shownBy: "probe" } : [],
  );
}

/** Such a probe would fail if the port were closed to the network. */
function isProbedAtPodIP(port: number, containers: readonly Container[]): boolean {
  return containers.flatMap(probesOf).some((probe) => probe.port === port && !LOOPBACK_HOST.test(probe.host ?? ""));
}

function declares({ ports }: Container, port: number): boolean {
  return ports.some(({ containerPort }) => containerPort === port);
}

function takesPort(container: Container, port: number): boolean {
  return declares(container, port) || configuredPorts(container).includes(port);
}

function signsInProbes(container: Container): Sign[] {
  const probes = probesOnLoopback(container);
  // Kubernetes' own servers listen on every address unless a flag says otherwise.
  if (probes.length === 0 || programOf(container) !== undefined || hasWildcard(settingsOf(container))) return [];
  return probes.filter(({ port }) => !takesPort(container, port));
}

function programOf(container: Container): string | undefined {
  const names = [container.name, commandWords(container)[0]?.split("/").at(-1)];
  return names.find((name = "") => SECURE_PORTS.has(name) || name === "kube-proxy");
}

/** Arguments come last, as they override variables. */
function settingsOf(container: Container): Setting[] {
  return [...container.env.map(textOfVariable), commandWords(container).join(" ")].flatMap(settingsIn);
}

function hasWildcard(settings: readonly Setting[]): boolean {
  return settings.some(({ value }) => WILDCARD.test(value));
}

function signsInSettings(container: Container, isAlone: boolean): Sign[] {
  const settings = settingsOf(container);
  const program = programOf(container);
  if (program !== undefined) return signsOfKubernetes(program, settings);

  // A script may start a server on loopback only to set it up, or run a client.
  const isScript = commandWords(container).some((word) => SEVERAL_COMMANDS.test(word));
  return uniqueBy(settings.toReversed(), ({ key }) => key).flatMap(({ key }) => {
    const isListener = NAMES_LISTENER.test(key) || SERVER_FLAG.test(key);
    if (!isListener && !AMBIGUOUS_FLAG.test(key) && !AMBIGUOUS_VARIABLE.test(key)) return [];
    return loopbackUnder(key, settings, container).flatMap(({ host, port }): Sign | [] => {
      const isOwnPort = isAlone || declares(container, port);
      if (!isListener && !isOwnPort) return [];
      const isSure = !isScript && (isListener || AMBIGUOUS_FLAG.test(key));
      return { host, port, shownBy: isSure ? "binding" : "hint" };
    });
  });
}

/** Their `--bind-address` is only for the secure port, and that of kube-proxy is for no port at all. */
function signsOfKubernetes(program: string, settings: readonly Setting[]): Sign[] {
  const last = (flag: string): string | undefined => settings.findLast(({ key }) => key === flag)?.value;
  if (program === "kube-proxy") {
    const { host, port = 10249 } = splitAddress(last("--metrics-bind-address") ?? "");
    // With `--config`, kube-proxy ignores the flags.
    return LOOPBACK_HOST.test(host) && !last("--config") ? [{ host, port, shownBy: "binding" }] : [];
  }
  const bindings = [
    { host: last("--bind-address") ?? "", port: toPort(last("--secure-port") ?? String(SECURE_PORTS.get(program))) },
    { host: last("--address") ?? "", port: toPort(last("--port") ?? String(INSECURE_PORTS.get(program))) },
  ];
  return bindings.flatMap(({ host, port }) =>
    port !== undefined && LOOPBACK_HOST.test(host) ? { host, port, shownBy: "binding" } : [],
  );
}

function splitAddress(item: string): { readonly host: string; readonly port?: number } {
  const address = item.replace(/^[a-z]+:\/\//i, "").split("/")[0] ?? "";
  const colon = address.lastIndexOf(":");
  const port = colon < 0 || address === "::1" ? undefined : toPort(address.slice(colon + 1));
  return { host: port === undefined ? address : address.slice(0, colon), port };
}

/** The ports for which all that a flag or variable gives is on loopback. */
function loopbackUnder(key: string, settings: readonly Setting[], container: Container): Omit<Sign, "shownBy">[] {
  const addresses = valuesOf(key, settings).map(splitAddress);
  const outward = addresses.filter(({ host }) => !LOOPBACK_HOST.test(host));
  // An address without a port, such as a variable that is not expanded, may stand for any port.
  if (outward.some(({ port }) => port === undefined)) return [];
  const isOverridden = hasWildcard(settings);
  return addresses
    .filter(({ host }) => LOOPBACK_HOST.test(host))
    .flatMap(({ host, port }) => {
      if (isOverridden && (port === undefined || !key.startsWith("-"))) return [];
      const ports = port === undefined ? portsBeside(key, settings, container) : [port];
      return ports.map((each) => ({ host, port: each }));
    })
    .filter(({ port }) => !isNamedOnOtherHost(port, settings));
}

/** A flag may be repeated, list its values with commas or, as Redis' `--bind` does, with spaces. */
function valuesOf(key: string, settings: readonly Setting[]): string[] {
  return settings.flatMap((setting, index) => {
    if (setting.key !== key) return [];
    const values = [setting.value];
    for (const next of settings.slice(index + 1, index + 4)) {
      if (next.key !== values.at(-1)?.toLowerCase() || !/^[$[:]|^\d+\.|^\w*:\w*:/.test(next.value)) break;
      values.push(next.value);
    }
    return values.flatMap((value) => value.split(","));
  });
}

function isNamedOnOtherHost(port: number, settings: readonly Setting[]): boolean {
  const addresses = settings.flatMap(({ value }) => value.split(",")).map(splitAddress);
  return addresses.some((address) => address.port === port && !LOOPBACK_HOST.test(address.host));
}

/** What is left of a key without the words for an address or a port, such as `admin` of `--admin-bind-address`. */
function stemOf(key: string): string {
  return key.replace(/[-_.]/g, "").replace(/(?:listen|bind)?(?:addr|address|host|hostname|ip|port|secureport)?$/, "");
}

/** The ports that go with a setting which gives only a host. */
function portsBeside(key: string, settings: readonly Setting[], container: Container): number[] {
  const stem = /^-[a-z]$/.test(key) ? "" : stemOf(key);
  const paired = settings.findLast((other) => other.key.endsWith("port") && stemOf(other.key) === stem);
  if (paired) return [toPort(paired.value) ?? []].flat();
  if (stem !== "") return [];
  const probed = probesOnLoopback(container).map(({ port }) => port);
  const declared = container.ports.flatMap(({ containerPort }) => containerPort ?? []);
  const known = new Set([...probed, ...declared, ...configuredPorts(container)]);
  // Of several ports, some may have addresses of their own.
  return known.size === 1 ? [...known] : [];
}

export function withLoopbackPorts(
  savedPod: Record<string, unknown>,
  ports: readonly LoopbackPort[],
): Record<string, unknown> {
  const rows = ports.map(({ container, host, port, shownBy }) => [container, host, port, shownBy]);
  return withTable(savedPod, SAVED_VARIABLE, rows);
}

function savedPort([container = "", host = "", digits = "", sign]: readonly string[]): LoopbackPort | [] {
  const port = toPort(digits);
  const shownBy = SIGNS.find((each) => each === sign);
  return port !== undefined && shownBy && LOOPBACK_HOST.test(host) ? { container, host, port, shownBy } : [];
}
