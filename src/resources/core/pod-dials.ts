// Finds the hosts in the cluster that a pod is told to connect to. Arguments and variables can hold credentials, and a
// password can look just like a host. So a value counts only if it is a URL, or if its name says that it is an address.
import { uniqueBy } from "../../util/collections.ts";
import { isRecord } from "../shapes/shape.ts";
import { rememberingLast, sharedValues } from "../shared-values.ts";
import { type HostAndPort, hostsOfAddress, hostsOfURLs, mayBeInCluster } from "./pod-dial-values.ts";
import { type Assignment, assignmentsIn, assignmentsInScript } from "./pod-dial-words.ts";
import { commandWords, type Configured, toPort, valueOf } from "./pod-port-settings.ts";
import { savedTable, withTable } from "./pod-saved-variable.ts";

export interface Dial {
  readonly container: string;
  readonly host: string;
  readonly port?: number;
}

type Container = Configured & { readonly name?: string };

const NONE: readonly Dial[] = [];
const MAX_DIALS = 100;
const MAX_VALUE_LENGTH = 2000;
const SAVED_VARIABLE = "HOSTS_DIALLED";
const SETTING_NAME = /^[\w.-]{0,65}$/;

/** These patterns are for a name in lower case, with a dash between its words. */
const ENDS_IN_ADDRESS =
  /(?:^|-)(?:(?:pg|db)?host(?:name)?s?|addr|addrs|address|addresses|servers?|endpoints?|urls?|uris?|dsn|brokers?|peers?|upstream|backend|connect|connection|connection-?strings?(?:-\w+)?)$/;
const NAMES_SECRET = /pass|secret|token|cred|pwd|private|(?:^|-)(?:api|access)?keys?(?:-|$)/;
/** These are secrets unless the name ends in an address, as AUTH_URL does. */
const MAY_NAME_SECRET = /key|auth|pin|salt|sign|cookie|licen[cs]e|user|login|psk|seed|hash/;
/** The name under which others reach the pod, or one that is only compared with. */
const NOT_DIALLED =
  /advertis|extern|public|issuer|audience|listen|bind|allow|trust|cors|origin|no-?proxy|redirect|callback|virtual|canonical|browser|display|example|(?:^|-)(?:adv|self|my|own|node|pod|root|site|ingress|sni|tls|ssl|cert|header|schema|namespace|xmlns)(?:-|$)/;
/** A single word is a host under these names. Under others, such as WEB_SERVER or DD_HOSTNAME, it can be anything. */
const TAKES_BARE_HOST =
  /(?:^(?!(?:app|http|server|web|phx)-host$).+-|^pg|^db)host$|(?:^|-)(?:db|database|postgres|postgresql|mysql|mariadb|mongo|mongodb|redis|kafka|rabbitmq|elasticsearch|memcached|smtp)-(?:hostname|addr|address|server)$/;
const HOLDS_FLAGS = /(?:^|-)(?:opts|options|args|flags)$/;
const USUAL_PORTS = new Map([
  ["http", 80],
  ["https", 443],
]);

interface Meaning {
  /** In lower case, with a dash between its words. */
  readonly name: string;
  readonly isSecret: boolean;
  readonly isAddress: boolean;
  /** Set if no value under this name is a host to dial. */
  readonly isIgnored: boolean;
  readonly holdsFlags: boolean;
}

const knownMeanings = sharedValues<Meaning>();

/** The same few names come up in thousands of pods. */
function meaningOf(key: string): Meaning {
  return knownMeanings(key, () => {
    const name = key
      .replace(/^-+(?:D(?=[a-z]))?/, "")
      .replace(/([a-z\d])([A-Z])/g, "$1-$2")
      .replace(/[-_.]+/g, "-")
      .toLowerCase();
    const isAddress = ENDS_IN_ADDRESS.test(name);
    const isSecret = NAMES_SECRET.test(name) || (!isAddress && MAY_NAME_SECRET.test(name));
    const isIgnored = isSecret || NOT_DIALLED.test(name) || !SETTING_NAME.test(key);
    return { name, isSecret, isAddress, isIgnored, holdsFlags: !isSecret && HOLDS_FLAGS.test(name) };
  });
}

const sharedDials = sharedValues<readonly Dial[]>();
const ofReplicas = rememberingLast((containers: readonly Container[], [namespace = ""]: readonly string[]) => {
  const saved = savedTable(containers, SAVED_VARIABLE);
  const found = saved ? saved.flatMap(savedDial) : containers.flatMap((each) => dialsOfContainer(each, namespace));
  if (found.length === 0) return NONE;
  const key = JSON.stringify(uniqueBy(found, ({ host, port = 0 }) => `${host}:${port}`).slice(0, MAX_DIALS));
  // A part that is cut from a string keeps all of that string in memory, and a parsed copy does not.
  return sharedDials(key, () => JSON.parse(key) as Dial[]);
});

/** Replicas share the result, and nothing else of their arguments and variables stays in memory. */
export function dialsOf(containers: readonly Container[], namespace: string): readonly Dial[] {
  return ofReplicas(containers, [namespace]);
}

function dialsOfContainer(container: Container, namespace: string): Dial[] {
  const words = commandWords(container);
  if (!container.env.some(mayNameHost) && !words.some((word) => MAY_NAME_HOST.test(word))) return [];

  const variables = variablesOf(container.env, namespace);
  const ofVariables = [...variables].flatMap(([key, value = ""]): Assignment[] =>
    meaningOf(key).holdsFlags ? assignmentsInScript(value) : [{ key, value }],
  );
  const assignments = [...ofVariables, ...assignmentsIn(words.map((word) => expanded(word, variables)))];
  return assignments.flatMap((assignment) =>
    hostsIn(assignment).map((found) => ({
      container: container.name ?? "",
      host: found.host,
      port: found.port ?? portBeside(assignment.key, found, assignments),
    })),
  );
}

/** A quick test that spares most containers the rest. */
const MAY_NAME_HOST =
  /:\/\/|host|addr|server|endpoint|ur[li]|dsn|broker|peer|upstream|backend|connect|nslookup|wait-for|\bnc(?:at)?\b|-h\b|\$\(/i;

function mayNameHost(variable: unknown): boolean {
  if (!isRecord(variable) || typeof variable.name !== "string" || typeof variable.value !== "string") return false;
  const { isAddress, holdsFlags } = meaningOf(variable.name);
  return isAddress || holdsFlags || variable.value.includes("://");
}

/** Each variable's value as the container gets it. It is undefined if the spec does not show it, or if it is a secret. */
function variablesOf(env: readonly unknown[], namespace: string): Map<string, string | undefined> {
  const variables = new Map<string, string | undefined>();
  for (const variable of env) {
    if (!isRecord(variable) || typeof variable.name !== "string") continue;
    const { name, valueFrom } = variable;
    const field = isRecord(valueFrom) && isRecord(valueFrom.fieldRef) ? valueFrom.fieldRef.fieldPath : undefined;
    const value = field === "metadata.namespace" ? namespace : expanded(valueOf(variable), variables);
    const isUsable = value !== "" && value.length <= MAX_VALUE_LENGTH && !meaningOf(name).isSecret;
    variables.set(name, isUsable ? value : undefined);
  }
  return variables;
}

/** As the kubelet does, this leaves a reference to an unknown variable as it is. No host has such characters. */
function expanded(text: string, variables: ReadonlyMap<string, string | undefined>): string {
  if (text.length > 10 * MAX_VALUE_LENGTH || !text.includes("$(")) return text;
  return text.replace(/\$\$|\$\(([\w.-]+)\)/g, (reference, name?: string) => variables.get(name ?? "") ?? reference);
}

function hostsIn({ key, value, isHost }: Assignment): HostAndPort[] {
  const { name, isAddress, isIgnored } = meaningOf(key);
  if (isIgnored || value.length > MAX_VALUE_LENGTH) return [];
  if (isHost) return hostsOfAddress(value);
  if (!isAddress) return hostsOfURLs(value);
  return hostsOfAddress(value).filter(({ host, port, scheme }) => {
    if (scheme !== undefined || port !== undefined || TAKES_BARE_HOST.test(name)) return true;
    // Under a plain HOST or --host, a program is told its own name.
    return /\.svc(?:\.|$)/.test(host) && !/^host(?:name)?s?$/.test(name);
  });
}

/** The port of a host that is written without one: that of DB_PORT for DB_HOST, or else that of the URL's scheme. */
function portBeside(key: string, { scheme }: HostAndPort, assignments: readonly Assignment[]): number | undefined {
  const { name } = meaningOf(key);
  const portName = name.replace(/(?:host|hostname|addr|address|server|url|uri|endpoint)$/, "port");
  const beside = assignments.findLast((other) => portName !== name && meaningOf(other.key).name === portName);
  // Whether a program adds that port to a URL is up to the program.
  if (beside) return scheme === undefined ? toPort(beside.value) : undefined;
  return /host(?:name)?$/.test(name) ? undefined : USUAL_PORTS.get(scheme ?? "");
}

export function withDials(savedPod: Record<string, unknown>, dials: readonly Dial[]): Record<string, unknown> {
  const rows = dials.map(({ container, host, port }) => [container, host, port ?? ""]);
  return withTable(savedPod, SAVED_VARIABLE, rows);
}

function savedDial([container = "", host = "", digits = ""]: readonly string[]): Dial | [] {
  return mayBeInCluster(host) ? { container, host, port: toPort(digits) } : [];
}
