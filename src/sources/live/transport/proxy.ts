import { contains, parseCIDR } from "../../../address/cidr.ts";
import { localScope, parseIP } from "../../../address/ip.ts";
import { Problem } from "../../../util/problem.ts";
import type { Environment } from "../../kubeconfig/merge.ts";

/** The proxy that kubectl would take to this server. `configured` is the kubeconfig's `proxy-url`. */
export function proxyFor(server: URL, configured: string | undefined, env: Environment): URL | undefined {
  if (configured !== undefined) return proxyURL(configured, "proxy-url");
  const variable = (name: string): string | undefined => env[name] || env[name.toLowerCase()] || undefined;
  const name = server.protocol === "https:" ? "HTTPS_PROXY" : "HTTP_PROXY";
  const address = variable(name);
  if (address === undefined || isExempt(server, variable("NO_PROXY") ?? "")) return undefined;
  return proxyURL(address.includes("://") ? address : `http://${address}`, name);
}

function proxyURL(address: string, setting: string): URL {
  if (/^(https?|socks5h?):\/\//i.test(address) && URL.canParse(address)) return new URL(address);
  // The text is not shown, as a URL can hold a password.
  throw new Problem(`${setting} is no http, https or socks5 URL`, "Write it as http://HOST:PORT.");
}

/** The host name, without the brackets of an IPv6 address. */
export function hostOf(url: URL): string {
  return url.hostname.replace(/^\[|\]$/g, "");
}

function isExempt(server: URL, noProxy: string): boolean {
  const host = hostOf(server);
  const port = server.port || (server.protocol === "https:" ? "443" : "80");
  const ip = parseIP(host);
  if (host === "localhost" || (ip && localScope(ip) === "loopback")) return true;
  return noProxy.split(",").some((piece) => {
    const entry = piece.trim().toLowerCase();
    const range = parseCIDR(entry);
    if (entry === "*") return true;
    if (range) return ip !== undefined && contains(range, ip);
    const [, name = entry, entryPort = port] = /^\[(.*)\]:(\d+)$/.exec(entry) ?? /^([^:]*):(\d+)$/.exec(entry) ?? [];
    if (name === "" || entryPort !== port) return false;
    if (ip) return parseIP(name)?.text === ip.text;
    const domain = name.replace(/^\*(?=\.)/, "");
    return domain.startsWith(".") ? host.endsWith(domain) : `.${host}`.endsWith(`.${domain}`);
  });
}
