// CoreDNS's configuration. It can hold keys and passwords, so only the words that decide an answer are ever kept.
import { parseIP } from "../../address/ip.ts";
import type { Named } from "../reference.ts";
import type { Labels } from "../shapes/structures.ts";

/** A line of a Corefile, with the lines between its braces: a server block, a plugin, or a plugin's option. */
export interface Directive {
  readonly name: string;
  readonly args: readonly string[];
  readonly body: readonly Directive[];
}

export interface Corefile {
  readonly directives: readonly Directive[];
  /** The line of a brace that has no partner. CoreDNS refuses such a file. */
  readonly unmatchedBrace?: number;
}

/** A ConfigMap's Corefile and the files that it can import, by their keys. */
export type Corefiles = Readonly<Partial<Record<string, Corefile>>>;

export const COREDNS_CONFIG: Named = { namespace: "kube-system", name: "coredns" };
export const RKE2_DNS_CONFIG: Named = { namespace: "kube-system", name: "rke2-coredns-rke2-coredns" };
export const OPENSHIFT_DNS_CONFIG: Named = { namespace: "openshift-dns", name: "dns-default" };
/** k3s and AKS mount this where their Corefiles import from. */
export const CUSTOM_DNS_CONFIG: Named = { namespace: "kube-system", name: "coredns-custom" };
const CONFIGS = [COREDNS_CONFIG, RKE2_DNS_CONFIG, OPENSHIFT_DNS_CONFIG, CUSTOM_DNS_CONFIG];

/** The file that the hosts plugin reads by default. In a DNS pod it holds nothing that a client would ask for. */
export const OWN_HOSTS_FILE = "/etc/hosts";
/** Stands for a word that is not kept, and for one that CoreDNS takes from its environment. */
export const HIDDEN = "?";

/** Undefined for a ConfigMap that is not CoreDNS's. */
export function corefilesIn({ namespace, name }: Named, data: Labels): Corefiles | undefined {
  if (!CONFIGS.some((each) => each.namespace === namespace && each.name === name)) return undefined;
  const files = Object.entries(data).filter(([key]) => /^Corefile$|\.(server|override)$/.test(key));
  return Object.fromEntries(
    files.map(([key, text = ""]) => {
      const { directives, unmatchedBrace } = parse(text);
      if (unmatchedBrace !== undefined) return [key, { directives: [], unmatchedBrace }];
      const kept = key.endsWith(".override") ? keptPlugins(directives, data) : keptServers(directives, data);
      return [key, { directives: kept }];
    }),
  );
}

/** The data from which `corefilesIn` reads the same again. */
export function savedCorefiles(files: Corefiles = {}): Labels {
  const textOf = ({ directives, unmatchedBrace }: Corefile): string =>
    unmatchedBrace === undefined ? written(directives) : `${"\n".repeat(unmatchedBrace - 1)}}`;
  return Object.fromEntries(Object.entries(files).map(([key, file]) => [key, file && textOf(file)]));
}

function written(directives: readonly Directive[]): string {
  const asToken = (word: string): string => (/^[^\s"#{}]+$/.test(word) ? word : `"${word}"`);
  const lines = directives.map(({ name, args, body }) => {
    const head = [name, ...args].map(asToken).join(" ");
    return name === "import" ? `${head}\n` : `${head} {\n${written(body)}}\n`;
  });
  return lines.join("");
}

interface OpenDirective extends Directive {
  readonly args: string[];
  readonly body: OpenDirective[];
}

const TOKEN = /#.*|"((?:[^"\\]|\\[^])*)"|[^\s#]+|\n/g;
/** No plugin nests nearly this deep. */
const MAX_DEPTH = 20;

function parse(text: string): Corefile {
  const directives: OpenDirective[] = [];
  const open: { body: OpenDirective[]; line: number }[] = [];
  let current: OpenDirective | undefined;
  let line = 1;
  let lastToken = "";
  for (const [token, inQuotes] of text.matchAll(TOKEN)) {
    if (token.startsWith("#")) continue;
    const siblings = open.at(-1)?.body ?? directives;
    if (token === "\n") {
      line++;
      // A server's addresses go on after a comma.
      if (open.length > 0 || !lastToken.endsWith(",")) current = undefined;
      continue;
    }
    lastToken = token;
    if (token === "{") {
      if (open.length === MAX_DEPTH) return { directives, unmatchedBrace: line };
      open.push({ body: siblings.at(-1)?.body ?? [], line });
      current = undefined;
    } else if (token === "}") {
      if (!open.pop()) return { directives, unmatchedBrace: line };
      current = undefined;
    } else if (current) {
      current.args.push(inQuotes ?? token);
    } else {
      current = { name: inQuotes ?? token, args: [], body: [] };
      siblings.push(current);
    }
  }
  // CoreDNS lets the last brace of the file close both a plugin and its server. That is harmless unless the plugin has
  // thereby swallowed others.
  const [server, deeper] = open;
  const swallows = server?.body.at(-1)?.body.some(({ name }) => /^(kubernetes|forward|cache|loop)$/.test(name));
  const isForgiven = !deeper && lastToken === "}" && !swallows;
  return { directives, unmatchedBrace: isForgiven ? undefined : open.at(-1)?.line };
}

function keptServers(directives: readonly Directive[], data: Labels): Directive[] {
  const [first, ...rest] = directives;
  // A file with one server needs no braces.
  const lacksBraces = first && first.name !== "import" && first.body.length === 0 && !isBlock(rest[0]);
  return (lacksBraces ? [{ ...first, body: rest }] : directives).map((server) => {
    if (server.name === "import") return { name: "import", args: plain(server.args.slice(0, 1)), body: [] };
    const [name = HIDDEN, ...args] = plain([server.name, ...server.args].map((key) => key.replace(/,$/, "")));
    return { name, args, body: keptPlugins(server.body, data) };
  });
}

/** Whether a line can start a server or a snippet. The name of a plugin has none of these characters. */
function isBlock(directive: Directive | undefined): boolean {
  return directive !== undefined && /[.:(]/.test(directive.name);
}

function keptPlugins(plugins: readonly Directive[], data: Labels): Directive[] {
  return plugins.map((plugin) => ({
    args: [],
    body: [],
    ...keptOf(plugin, data),
    name: /^[a-z][a-z0-9_]{0,19}$/.test(plugin.name) ? plugin.name : HIDDEN,
  }));
}

function keptOf({ name, args, body }: Directive, data: Labels): Partial<Directive> {
  switch (name) {
    case "kubernetes": {
      const withArgs = options(body, ["pods", "fallthrough", "namespaces", "ignore", "multicluster"]);
      const switches = bare(body, ["endpoint_pod_names", "noendpoints", "labels", "namespace_labels"]);
      return { args: plain(args), body: [...withArgs, ...switches] };
    }
    case "forward":
    case "proxy":
    case "grpc":
      return { args: plain(args), body: options(body, ["except"]) };
    case "hosts":
      return keptHosts(args, body, data);
    case "rewrite":
      return { args: keptRewrite([...args, ...body.flatMap((line) => [line.name, ...line.args])]) };
    case "template": {
      const matches = body.filter((line) => line.name === "match").map((line) => option("match", patterns(line.args)));
      const others = [...options(body, ["rcode", "fallthrough"]), ...bare(body, ["answer"])];
      return { args: plain(args), body: [...matches, ...others] };
    }
    case "import":
      return { args: plain(args.slice(0, 1)) };
    case "bind":
    case "file":
    case "auto":
    case "secondary":
    case "etcd":
    case "k8s_external":
      return { args: plain(args) };
    default:
      return {};
  }
}

/** A file of the same ConfigMap, such as k3s's NodeHosts, is written into the plugin's body. */
function keptHosts(
  [path = OWN_HOSTS_FILE, ...zones]: readonly string[],
  body: Directive["body"],
  data: Labels,
): Partial<Directive> {
  const key = path.slice(path.lastIndexOf("/") + 1);
  const file = path !== OWN_HOSTS_FILE && Object.hasOwn(data, key) ? data[key] : undefined;
  const entries = [...body, ...parse(file ?? "").directives].filter((line) => parseIP(line.name));
  return {
    args: plain([file === undefined ? path : OWN_HOSTS_FILE, ...zones]),
    body: [...entries.map((line) => option(line.name, plain(line.args))), ...options(body, ["fallthrough"])],
  };
}

/** A rule on EDNS options can hold a token, so of other rules than those on names and types only the field is kept. */
function keptRewrite(words: readonly string[]): string[] {
  const field = words.findIndex((word) => word !== "stop" && word !== "continue");
  return /^(name|type)$/.test(words[field] ?? "") ? patterns(words) : plain(words.slice(0, field + 1));
}

function option(name: string, args: readonly string[]): Directive {
  return { name, args, body: [] };
}

function options(body: readonly Directive[], names: readonly string[]): Directive[] {
  return body.filter(({ name }) => names.includes(name)).map(({ name, args }) => option(name, plain(args)));
}

function bare(body: readonly Directive[], names: readonly string[]): Directive[] {
  return options(body, names).map(({ name }) => option(name, []));
}

/** Keeps names, addresses and paths. A URL with a user, a query or a path is none of those. */
function plain(words: readonly string[]): string[] {
  return words.map((word) =>
    /^((dns|tls|grpc|https|quic):\/\/(?!.*\/))?(?!.*\/\/)[\w.:*/()[\]-]+$/.test(word) ? word : HIDDEN,
  );
}

function patterns(words: readonly string[]): string[] {
  return words.map((word) => (/["\s]|\{[$%]|\\$/.test(word) ? HIDDEN : word));
}
