// Reads the hosts and ports out of one value, such as a URL or a connection string. The rest of it can hold credentials.
// Where a password or a token could be mistaken for the host, nothing is read.
import { toPort } from "./pod-port-settings.ts";

export interface HostAndPort {
  readonly host: string;
  readonly port?: number;
  /** Set if it comes from a URL. */
  readonly scheme?: string;
}

/** Schemes in which a host follows. In others, such as `s3` or `slack`, it is a bucket or a token. */
const SCHEMES = new Set(
  `http https ws wss grpc grpcs h2c tcp udp tls ssl plaintext sasl_plaintext sasl_ssl dns postgres postgresql mysql
   mariadb sqlserver mssql clickhouse cockroachdb mongodb redis rediss valkey memcached amqp amqps nats mqtt mqtts kafka
   pulsar bolt neo4j ldap ldaps smtp smtps ftp sftp thrift`.split(/\s+/),
);

/** Such as `https://`, `jdbc:mysql://`, `postgresql+asyncpg://` and gRPC's `dns:///`. */
const URL_START = /^(?:jdbc:|r2dbc:)?([a-z][a-z\d_]*)(\+\w+)?:\/\//i;
const BARE_URL = /^\w+:\/\/[\w.:-]+\/?$/;
const GO_MYSQL_ADDRESS = /^[\w$().-]+(?::[^=]*=*)?@tcp\(([^()]*)\)\/[^@]*$/;
/** The pairs that may come before the host in a connection string. After any other, it could be part of a password. */
const HOST_IN_PAIRS =
  /^(?:(?:dbname|database|user|username|user id|port|sslmode)=[\w-]+[; ] *){0,5}(?:host|server|data source)=(?:tcp:)?([\w.:,-]+)(?:$|[; ])/i;

const LABEL = /^[a-z\d](?:[a-z\d-]{0,61}[a-z\d])?$/;
const MAX_NAME_LENGTH = 253;
/** Words that stand where a host would, to say that there is none. */
const NOT_HOSTS = new Set(
  `localhost true false yes no on off none null nil undefined unset empty auto default all any local host disabled
   enabled unused dummy changeme placeholder redacted`.split(/\s+/),
);
/** A name with one of these endings is not that of a Service in a namespace. */
const OUTSIDE_ENDING =
  /\.(?:com|org|net|io|edu|gov|info|biz|local|localhost|localdomain|lan|internal|invalid|example|sock)$/;

/** Whether it is a name that the cluster's DNS could have. All others are dropped, and so are IPs. */
export function mayBeInCluster(host: string): boolean {
  const name = host.replace(/\.$/, "");
  const labels = name.split(".");
  if (name.length > MAX_NAME_LENGTH || !labels.every((label) => LABEL.test(label))) return false;
  if (/^\d/.test(labels.at(-1) ?? "") || NOT_HOSTS.has(name)) return false;
  if (labels.indexOf("svc") > 0 || name.endsWith(".cluster.local")) return true;
  // The three labels are those of a StatefulSet's pod, its Service and the namespace.
  const isShort = labels.length <= 2 || (labels.length === 3 && /-\d+$/.test(labels[0] ?? ""));
  return isShort && !OUTSIDE_ENDING.test(name);
}

/** The hosts of a URL, or of several with commas between them. */
export function hostsOfURLs(value: string): HostAndPort[] {
  const parts = value.split(",");
  // After a path, a query or a user's name, a comma can be part of that.
  const isList = parts.every((part) => BARE_URL.test(part) && SCHEMES.has(part.split(":")[0]?.toLowerCase() ?? ""));
  const items = isList ? parts : [value];
  return items.flatMap((item) => {
    const [start, written = "", variant] = URL_START.exec(item) ?? [];
    const scheme = written.toLowerCase();
    // With `+srv`, the name is that of an SRV record.
    if (!start || !SCHEMES.has(scheme) || variant === "+srv" || variant === "+unix") return [];
    const rest = item.slice(start.length);
    // In gRPC's form, the name comes after the name server.
    const address = scheme === "dns" ? (/^\/(.*)/.exec(rest)?.[1] ?? "") : rest;
    return hostsOfAuthority(address).map((each) => ({ ...each, scheme }));
  });
}

/** The hosts of a value that is known to say where to connect. */
export function hostsOfAddress(value: string): HostAndPort[] {
  if (URL_START.test(value)) return hostsOfURLs(value);
  const inPairs = HOST_IN_PAIRS.exec(value)?.[1];
  if (inPairs !== undefined) return hostsOfPairs(inPairs, value);
  const inGo = value.split("tcp(").length === 2 ? GO_MYSQL_ADDRESS.exec(value)?.[1] : undefined;
  if (inGo !== undefined) return hostsOfList(inGo).map((each) => ({ ...each, scheme: "mysql" }));
  // Without a scheme, this could be a mail address or a path.
  return /[@/]/.test(value) ? [] : hostsOfList(value);
}

/** `address` is all of a URL that follows its scheme. */
function hostsOfAuthority(address: string): HostAndPort[] {
  const end = address.search(/[/?#;\s]|$/);
  const at = address.lastIndexOf("@");
  // That @ is either in a path or a query, or it ends a password that has one of these characters.
  if (at > end) return [];
  return hostsOfList(address.slice(at + 1, end));
}

function hostsOfPairs(hosts: string, value: string): HostAndPort[] {
  const beforePassword = value.slice(0, value.search(/pass|pwd|secret|token|key|$/i));
  const port = toPort(/(?:^|[; ])port=(\d+)(?:$|[; ])/i.exec(beforePassword)?.[1] ?? "");
  // SQL Server puts a comma before the port.
  return hostsOfList(hosts.replace(/,(?=\d+$)/, ":")).map((each) => ({ port, ...each, scheme: "dsn" }));
}

/** Gives nothing unless every item is a host, with or without a port. */
function hostsOfList(list: string): HostAndPort[] {
  const hosts: HostAndPort[] = [];
  for (const item of list.split(",")) {
    const [, host, digits] = /^([a-z\d.-]+)(?::(\d+))?$/.exec(item) ?? [];
    const port = toPort(digits ?? "");
    if (host === undefined || (digits !== undefined && port === undefined)) return [];
    if (mayBeInCluster(host)) hosts.push(port === undefined ? { host } : { host, port });
  }
  return hosts;
}
