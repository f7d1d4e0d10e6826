import http, { type OutgoingHttpHeaders } from "node:http";
import https, { type RequestOptions } from "node:https";
import { isIP } from "node:net";
import tls from "node:tls";
// The package's index would pull in every generated API class.
import { KubeConfig } from "@kubernetes/client-node/dist/config.js";
import type { User } from "@kubernetes/client-node/dist/config_types.js";
import { VERSION } from "../../../util/version.ts";
import type { UserEntry } from "../../kubeconfig/file.ts";
import type { Environment } from "../../kubeconfig/merge.ts";
import type { Target } from "../../kubeconfig/target.ts";
import { hostOf } from "./proxy.ts";
import { systemRoots } from "./system-roots.ts";

/** All that a request needs in order to reach the server as the user. */
export interface Route extends RequestOptions, Pick<tls.ConnectionOptions, "secureContext"> {
  readonly agent: http.Agent;
  readonly headers: OutgoingHttpHeaders;
}

/** One pool of connections, which lasts as long as the credentials do. */
export async function openRoute(target: Target, user: User, proxy: URL | undefined, env: Environment): Promise<Route> {
  const { cluster, server } = target;
  const config = new KubeConfig();
  const files = { caFile: cluster["certificate-authority"], caData: cluster["certificate-authority-data"] };
  config.loadFromClusterAndUser({ name: "target", server: "https://target", skipTLSVerify: false, ...files }, user);
  const options: RequestOptions = {};
  await config.applyToHTTPSOptions(options);

  const headers = {
    ...(options.headers as OutgoingHttpHeaders),
    ...impersonation(target.user),
    "User-Agent": `kubectl-network-inspect/${VERSION}`,
  };
  for (const [name, value] of Object.entries(headers)) http.validateHeaderValue(name, String(value));
  const rejectUnauthorized = !cluster["insecure-skip-tls-verify"];
  const trust = (): tls.ConnectionOptions => ({
    rejectUnauthorized,
    ca: [[options.ca ?? []].flat(), systemRoots(env)].flat(),
  });
  const route = { agent: await agentFor(server, proxy, trust), headers, ...(options.auth && { auth: options.auth }) };
  if (server.protocol === "http:") return route;

  const name = cluster["tls-server-name"] ?? hostOf(server);
  // The certificates are passed separately, because in one bundle a damaged one would hide those after it.
  const ca = options.ca?.toString().split(/(?=-----BEGIN )/) ?? (rejectUnauthorized ? systemRoots(env) : undefined);
  return {
    ...route,
    rejectUnauthorized,
    // Go takes any certificate that it is given as a root, an intermediate one too.
    secureContext: tls.createSecureContext({ ca, cert: options.cert, key: options.key, allowPartialTrustChain: true }),
    servername: isIP(name) ? "" : name,
    // Behind a proxy, Node would check an IP's certificate against the proxy's name.
    checkServerIdentity: (_, certificate) => tls.checkServerIdentity(name, certificate),
  };
}

/** client-node's own proxy agent cannot reach an IPv6 address. */
async function agentFor(server: URL, proxy: URL | undefined, trust: () => tls.ConnectionOptions): Promise<http.Agent> {
  const isPlain = server.protocol === "http:";
  const pooled = { keepAlive: true };
  if (!proxy) return new (isPlain ? http : https).Agent(pooled);
  if (proxy.protocol.startsWith("socks")) {
    // With the "h" the proxy looks names up, as it does for kubectl.
    return new (await import("socks-proxy-agent")).SocksProxyAgent(proxy.href.replace(/^socks5:/, "socks5h:"), pooled);
  }
  const options = { ...pooled, ...(proxy.protocol === "https:" && trust()) };
  return isPlain
    ? new (await import("http-proxy-agent")).HttpProxyAgent(proxy, options)
    : new (await import("https-proxy-agent")).HttpsProxyAgent(proxy, options);
}

function impersonation(user: UserEntry): OutgoingHttpHeaders {
  const extras = Object.entries(user["as-user-extra"]);
  const headers: [string, readonly string[]][] = [
    ["Impersonate-User", user.as ? [user.as] : []],
    ["Impersonate-Uid", user["as-uid"] ? [user["as-uid"]] : []],
    ["Impersonate-Group", user["as-groups"]],
    ...extras.map(([key, values]): [string, readonly string[]] => [
      `Impersonate-Extra-${encodeURIComponent(key)}`,
      values,
    ]),
  ];
  // Node writes a header as Latin-1, and the apiserver reads it as UTF-8.
  const asBytes = (value: string): string => Buffer.from(value).toString("latin1");
  return Object.fromEntries(
    headers.flatMap(([name, values]) => (values.length > 0 ? [[name, values.map(asBytes)]] : [])),
  );
}
