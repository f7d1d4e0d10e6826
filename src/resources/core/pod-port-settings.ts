import { unique } from "../../util/collections.ts";
import { isRecord } from "../shapes/shape.ts";

// Many programs are told their port in an argument or a variable, and declare another or none. That text can hold
// credentials, so only numbers are kept, and only those that stand where a port is expected.

/** The fields are unchecked, as they are searched and never kept. */
export interface Configured {
  readonly command: unknown;
  readonly args: unknown;
  readonly env: readonly unknown[];
}

/** A flag or a variable with its value, or any other word with the one that follows it. */
export interface Setting {
  readonly key: string;
  readonly value: string;
}

const MAX_PORT = 65535;
const MAY_HOLD_PORT = /(?:^|[\s=,:"'])\d{2,5}(?:$|[\s,;"'/])/;
const NAMES_HOST = /host/i;
const SEPARATORS = /[\s=;"']+/;
const NAMES_PORT = /(?:ports?|listen|addr|address|bind|serve|server)$|(?:^|[^a-z])port[^a-z]|^-[pl]$/;
const NAMES_SECRET = /pass|secret|token|key|pin/;
const TAKES_PASSWORD_AS_P = /(?:^|\/)(?:mongo\w*|mysql\w*|mariadb[\w-]*|sshpass|cqlsh|sqlcmd|login)$/;
/** Such as `--bind`, `--web.listen-address` and `ETCD_LISTEN_CLIENT_URLS`. */
export const NAMES_LISTENER =
  /(?:^|[^a-z])(?:listen|bind)(?:[-_.]?(?:addr|address|addresses|host|ip|on|(?:client|metrics|peer)[-_]urls))?$/;
export const LOOPBACK_HOST = /^(?:localhost|127(?:\.\d{1,3}){3}|::1|\[::1\])$/;
/** A host under which a program listens on the pod's IP: none, a wildcard, or a variable such as `$(POD_IP)`. */
const OWN_HOST = /^(?:|0|0\.0\.0\.0|::|\[::\]|\*|\+|\[?\$[({]?\w*ip[)}]?\]?)$/i;

/** The ports that a container's command line or variables tell it to listen on. */
export function configuredPorts(container: Configured): readonly number[] {
  const texts = [commandWords(container).join(" "), ...container.env.map(textOfVariable)].filter(
    (text) => MAY_HOLD_PORT.test(text) || NAMES_HOST.test(text),
  );
  return texts.some((text) => MAY_HOLD_PORT.test(text)) ? ownPorts(texts.flatMap(settingsIn)) : [];
}

function ownPorts(settings: readonly Setting[]): number[] {
  // DB_PORT beside DB_HOST is the port of another program, and PORT beside HOST=127.0.0.1 is closed to the network.
  const otherHosts = settings.filter(({ key, value }) => key.endsWith("host") && !OWN_HOST.test(value));
  const portsElsewhere = new Set(otherHosts.map(({ key }) => key.replace(/host$/, "port")));
  const own = settings.filter(({ key }) => !portsElsewhere.has(key) && !NAMES_SECRET.test(key));
  const pIsPassword = settings.some(({ key }) => TAKES_PASSWORD_AS_P.test(key));
  return unique(own.filter(({ key }) => !pIsPassword || key !== "-p").flatMap(portsIn));
}

/** The variables by which a snapshot keeps those ports. */
export function savedPortVariables(container: Configured): object[] {
  const ports = configuredPorts(container);
  return ports.length > 0 ? [{ name: "PORTS", value: ports.join() }] : [];
}

export function commandWords({ command, args }: Configured): string[] {
  const words: string[] = [];
  for (const word of ([] as unknown[]).concat(command, args)) {
    if (typeof word === "string" || typeof word === "number") words.push(String(word));
  }
  return words;
}

export function valueOf(variable: unknown): string {
  const value = isRecord(variable) ? variable.value : undefined;
  return typeof value === "string" || typeof value === "number" ? String(value) : "";
}

/** A variable such as JAVA_OPTS holds flags of its own. */
export function textOfVariable(variable: unknown): string {
  const name = isRecord(variable) ? variable.name : undefined;
  if (typeof name !== "string" || NAMES_SECRET.test(name.toLowerCase())) return "";
  return `${name} ${valueOf(variable)}`;
}

/** In `redis://:1234/abc@host`, what looks like a port is the start of a password. */
function withoutUserInfo(text: string): string {
  const start = text.indexOf("://:");
  const end = text.replaceAll("$@", "  ").lastIndexOf("@");
  return start >= 0 && end > start ? text.slice(0, start) + text.slice(end) : text;
}

export function settingsIn(text: string): Setting[] {
  const words = withoutUserInfo(text).split(SEPARATORS).filter(Boolean);
  return words.slice(1).map((value, index) => ({ key: words[index]?.toLowerCase() ?? "", value }));
}

export function toPort(digits: string): number | undefined {
  return /^[1-9]\d{0,4}$/.test(digits) && Number(digits) <= MAX_PORT ? Number(digits) : undefined;
}

function isOutward(host: string, key: string): boolean {
  return OWN_HOST.test(host) || (NAMES_LISTENER.test(key) && !LOOPBACK_HOST.test(host) && host !== ":");
}

function portsIn({ key, value }: Setting): number[] {
  // In a URL or a connection string, a number after a comma can be part of a token.
  const isPlainList = /^[\d,]+$/.test(value);
  return value.split(",").flatMap((item) => {
    const address = item.replace(/^[a-z]+:\/\//, "").split("/")[0] ?? "";
    const colon = address.lastIndexOf(":");
    const digits = address.slice(colon + 1);
    const isOwnPort = colon < 0 ? isPlainList && NAMES_PORT.test(key) : isOutward(address.slice(0, colon), key);
    return isOwnPort && /^[1-9]\d+$/.test(digits) && Number(digits) <= MAX_PORT ? Number(digits) : [];
  });
}
