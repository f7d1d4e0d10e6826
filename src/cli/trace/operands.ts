// Reads FROM and TO, as people write them.
import { parseIP } from "../../address/ip.ts";
import type {
  AskedPort,
  ClientOperand,
  HTTPRequest,
  ObjectOperand,
  TargetOperand,
  TraceQuestion,
} from "../../model/trace.ts";
import { Problem } from "../../util/problem.ts";
import { quoted } from "../../util/words.ts";
import { serviceInDNS } from "../names.ts";

/** The kinds that an operand can name, each with kubectl's short names. */
const KINDS: Readonly<Record<string, readonly string[]>> = {
  Pod: ["po"],
  Service: ["svc"],
  Node: ["no"],
  Deployment: ["deploy"],
  StatefulSet: ["sts"],
  DaemonSet: ["ds"],
  ReplicaSet: ["rs"],
  ReplicationController: ["rc"],
  Job: [],
  DeploymentConfig: ["dc"],
  Rollout: ["ro"],
};

const PORTS_OF_SCHEMES = new Map(
  Object.entries({
    ...{ http: 80, https: 443, ws: 80, wss: 443, ftp: 21, ssh: 22, smtp: 25, ldap: 389, ldaps: 636 },
    ...{ postgres: 5432, postgresql: 5432, mysql: 3306, mongodb: 27017, redis: 6379, rediss: 6379 },
    ...{ amqp: 5672, amqps: 5671, nats: 4222, mqtt: 1883, mqtts: 8883 },
  }),
);

const MAX_PORT = 65535;
const MAX_URL_LENGTH = 8192;
const MAX_HOST_LENGTH = 254;
const HOST = /^[\w-]{1,63}(\.[\w-]{1,63})*\.?$/;
export const OBJECT_NAME = /^[a-z\d]([a-z\d.-]*[a-z\d])?$/;
const SCHEME = /^(?:jdbc:)?[a-z][a-z\d+.-]*:\/\//i;

const FORMS_OF_FROM = "Give pod/NAME, a workload such as deploy/NAME, node/NAME, an IP, apiserver or outside.";
const FORMS_OF_TO = "Give HOST:PORT, a URL, IP:PORT, or an object such as service/NAME:PORT.";

export function questionOf(from: string, to: string): Omit<TraceQuestion, "expected"> {
  return { from, client: clientOf(from), ...(SCHEME.test(to) ? urlTarget(to) : plainTarget(to)) };
}

const KINDS_BY_SPELLING = new Map(
  Object.entries(KINDS).flatMap(([kind, short]) =>
    [kind.toLowerCase(), `${kind.toLowerCase()}s`, ...short].map((spelling) => [spelling, kind] as const),
  ),
);

/** The kind that a word such as `deploy`, `pods` or `deployment.apps` stands for. */
export function kindNamed(word: string): string | undefined {
  const [type = ""] = word.toLowerCase().split(".");
  return KINDS_BY_SPELLING.get(type);
}

/** A word that is refused can be a connection string, whose password must not be repeated. */
function shown(word: string): string {
  return quoted(word.replace(/^([a-z]+:\/\/)?.*@/is, "$1").replace(/[?;#=].*/s, ""));
}

function clientOf(word: string): ClientOperand {
  if (word === "outside" || word === "apiserver") return { type: word };
  const ip = parseIP(word.replace(/^\[(.*)\]$/, "$1"));
  if (ip) return { type: "address", ip };
  const object = objectOf(word, "Pod");
  if (object?.kind === "Service") {
    throw new Problem(
      `${shown(word)} is a Service, which opens no connections`,
      "Name one of its pods or their workload.",
    );
  }
  if (object) return object;
  throw new Problem(`cannot trace from ${shown(word)}`, FORMS_OF_FROM);
}

/** Reads `TYPE/NAME` and `TYPE/NAMESPACE/NAME`, and `NAMESPACE/NAME` as an object of the usual kind. */
function objectOf(word: string, usualKind: string): ObjectOperand | undefined {
  const [first = "", ...rest] = word.split("/");
  const named = kindNamed(first);
  const kind = named ?? usualKind;
  const path = named ? rest : [first, ...rest];
  const inDNS = kind === "Service" ? serviceInDNS(path.join("/")) : undefined;
  const parts = inDNS ? [inDNS.namespace, inDNS.name] : path;
  const maxParts = kind === "Node" ? 1 : 2;
  const name = parts.at(-1);
  if (rest.length === 0 || name === undefined || parts.length > maxParts) return undefined;
  if (!parts.every((part) => OBJECT_NAME.test(part))) return undefined;
  return { type: "object", kind, name, namespace: parts.at(-2) };
}

type Dialled = Pick<TraceQuestion, "to" | "target" | "port" | "isURL" | "http">;

function urlTarget(text: string): Dialled {
  if (text.length > MAX_URL_LENGTH)
    throw new Problem(`the URL has more than ${MAX_URL_LENGTH} characters`, "Shorten its path.");
  const bare = text.replace(/^jdbc:/i, "");
  // The parser reads the host of any scheme but the web's as opaque text.
  const scheme = bare.slice(0, bare.indexOf(":")).toLowerCase();
  const url = URL.canParse(bare) ? new URL(bare) : undefined;
  // A password with a slash ends the host early, and its start would pass as the host and the port.
  const target = url && !`${url.pathname}${url.search}${url.hash}`.includes("@") ? hostOf(url.hostname) : undefined;
  if (!url || !target || url.port === "0") {
    throw new Problem(
      `cannot read the URL ${shown(text)}`,
      "Give one host and port, without any credentials. Write an @ in the path as %40.",
    );
  }
  const number = url.port === "" ? PORTS_OF_SCHEMES.get(scheme) : Number(url.port);
  const isURL = /^(http|ws|grpc)s?$/.test(scheme);
  const protocol = scheme === "udp" || scheme === "sctp" ? scheme.toUpperCase() : "TCP";
  return {
    to: `${scheme}://${url.host}`,
    target,
    port: { number, protocol },
    isURL,
    http: isURL ? requestOf(url) : undefined,
  };
}

/** Proxies merge slashes and decode plain characters before they compare a path. A parameter counts by its first value. */
function requestOf({ protocol, pathname, searchParams }: URL): HTTPRequest {
  const decoded = pathname.replace(
    /%[2-7][\da-f]/gi,
    (escape) => /^[\w.~-]$/.exec(decodeURIComponent(escape))?.[0] ?? escape,
  );
  return {
    isTLS: /^(http|ws|grpc)s:$/.test(protocol),
    path: decoded.replace(/\/{2,}/g, "/") || "/",
    query: new Map([...searchParams].reverse()),
    method: protocol.startsWith("grpc") ? "POST" : "GET",
    headers: new Map(),
  };
}

function hostOf(text: string): TargetOperand | undefined {
  const ip = parseIP(text.replace(/^\[(.*)\]$/, "$1"));
  if (ip) return { type: "address", ip };
  // Digits and dots alone are a mistyped address, and no name.
  const isName = text.length <= MAX_HOST_LENGTH && HOST.test(text) && !/^[\d.]+$/.test(text);
  return isName ? { type: "host", host: text } : undefined;
}

function plainTarget(text: string): Dialled {
  const bare = parseIP(text) ? undefined : /^(.+):([^:/\]]*)(?:\/([a-z]+))?$/is.exec(text);
  const [, place = text, portWord, protocol] = bare ?? [];
  const hasBareColon = bare && !place.startsWith("[") && place.includes(":");
  const target = hasBareColon ? undefined : (hostOf(place) ?? objectOf(place, "Service"));
  if (!target) {
    const hint = hasBareColon && parseIP(place) ? `Put the address in brackets, as [${place}]:PORT.` : FORMS_OF_TO;
    throw new Problem(`cannot trace to ${shown(text)}`, hint);
  }
  return { to: text, target, port: portWord === undefined ? {} : portOf(portWord, protocol), isURL: false };
}

function portOf(word: string, written: string | undefined): AskedPort {
  const protocol = written?.toUpperCase();
  if (protocol !== undefined && !["TCP", "UDP", "SCTP"].includes(protocol)) {
    throw new Problem(
      `${quoted(written ?? "")} is no protocol`,
      "End the port in /tcp, /udp or /sctp, or give a whole URL.",
    );
  }
  if (/^\d+$/.test(word) && Number(word) >= 1 && Number(word) <= MAX_PORT) return { number: Number(word), protocol };
  if (/^(?=.*[a-z])[a-z\d-]{1,63}$/.test(word)) return { name: word, protocol };
  throw new Problem(`${shown(word)} is no port`, `Give a number from 1 to ${MAX_PORT}, or the name of a port.`);
}
