// What CoreDNS answers. It picks the block with the closest zone, and runs its plugins in the order of plugin.cfg.
import { type Family, parseIP } from "../../address/ip.ts";
import { type Directive, HIDDEN, OWN_HOSTS_FILE } from "../../resources/core/corefile.ts";
import type { Service } from "../../resources/core/service.ts";
import { flatMap } from "../../util/collections.ts";
import { canonicalName, closestZone, isInZone } from "./names.ts";
import { type Alias, type Directory, optionOf, recordOf } from "./records.ts";
import { none, type Rcode, type Reply, unknown } from "./reply.ts";
import { rewritten, safePattern } from "./rewrite.ts";
import { pluginsNamed, type ServerBlock, type Servers, zonesOf } from "./server-blocks.ts";

/** These change no answer. autopath only walks the search list on the client's behalf. */
const PASSIVE =
  "any autopath bind bufsize cache cancel chaos debug dnssec dnstap errors geoip header health loadbalance local log " +
  "loop metadata minimal multisocket nsid pprof prometheus ready reload root timeouts tls trace transfer";
const FORWARDERS = ["forward", "proxy", "grpc"];
/** These answer for their zones from data that the cluster's objects do not show. */
const OTHER_SOURCES = ["file", "auto", "secondary", "etcd", "k8s_external"];
/** These serve the zones of a cloud's DNS, which is as much outside as a forwarder's. */
const CLOUD_SOURCES = ["route53", "azure", "clouddns"];
const REPLAYED = ["rewrite", "template", "hosts", "kubernetes"];
const KNOWN = new Set([...PASSIVE.split(" "), ...FORWARDERS, ...OTHER_SOURCES, ...CLOUD_SOURCES, ...REPLAYED]);
const MAX_ALIASES = 8;

export function askServer(name: string, servers: Servers, directory: Directory): Reply {
  const aliases: Service[] = [];
  let current = name;
  for (;;) {
    const reply = answer(current, servers, directory);
    if (reply.type !== "alias") return { ...reply, aliases };
    const { service } = reply;
    if (aliases.includes(service) || aliases.length === MAX_ALIASES) {
      return { ...none(current, "NODATA", { type: "alias loop", service }), aliases };
    }
    aliases.push(service);
    current = canonicalName(service.externalName ?? "");
  }
}

export function blockFor(name: string, { blocks }: Servers): ServerBlock | undefined {
  const zone = closestZone(
    name,
    flatMap(blocks, ({ zones }) => zones),
  );
  return zone === undefined ? undefined : blocks.find(({ zones }) => zones.includes(zone));
}

function answer(asked: string, servers: Servers, directory: Directory): Reply | Alias {
  if (servers.mayHaveMore) return unknown(asked, `the Corefile has servers that are unseen, which could take ${asked}`);
  const block = blockFor(asked, servers);
  if (!block) return none(asked, "REFUSED", { type: "Corefile", clause: "has no server for that zone" });
  const strange = block.plugins.find(
    ({ name, args }) => !KNOWN.has(name) || (name === "kubernetes" && args.includes(HIDDEN)),
  );
  if (strange) return notReplayed(asked, strange.name);
  const name = rewritten(asked, pluginsNamed(block, "rewrite"));
  if (name === undefined) return notReplayed(asked, "rewrite");

  const ofIPv4 = byTemplate(name, "IPv4", block);
  const ofIPv6 = byTemplate(name, "IPv6", block);
  if (ofIPv4?.type === "unknown" || (ofIPv4 && ofIPv6)) return ofIPv4;
  if (ofIPv6?.type === "unknown") return ofIPv6;
  const reply = byHosts(name, block) ?? byKubernetes(name, block, directory) ?? byOthers(name, block);
  const ofOneFamily = ofIPv4 ?? ofIPv6;
  if (reply.type !== "addresses" || !ofOneFamily) return reply;
  // A template for one type of record is the usual way to hide a family.
  const ips = reply.ips.filter(({ family }) => family === (ofIPv4 ? "IPv6" : "IPv4"));
  return ips.length > 0 ? { ...reply, ips } : ofOneFamily;
}

function notReplayed(name: string, plugin: string): Reply {
  const what = plugin === HIDDEN ? "a plugin of the Corefile" : `the Corefile's ${plugin}`;
  return unknown(name, `${what} could change the answer for ${name}, and is not replayed`);
}

function fallsThrough(name: string, plugin: Directive): boolean {
  const zones = optionOf(plugin, "fallthrough")?.args.map(canonicalName);
  return zones !== undefined && (zones.length === 0 || closestZone(name, zones) !== undefined);
}

function takes(name: string, zones: readonly string[], block: ServerBlock): boolean {
  return closestZone(name, zonesOf(zones, block)) !== undefined;
}

function byTemplate(name: string, family: Family, block: ServerBlock): Reply | undefined {
  for (const template of pluginsNamed(block, "template")) {
    const [queryClass = "", type = "", ...zones] = template.args;
    const isOfType = type === "ANY" || type === (family === "IPv4" ? "A" : "AAAA");
    if (!["IN", "ANY"].includes(queryClass) || !isOfType || !takes(name, zones, block)) continue;
    const sources = template.body.filter((option) => option.name === "match").flatMap(({ args }) => args);
    const matches = sources.map((source) => safePattern(source)?.test(`${name}.`));
    if (sources.length > 0 && !matches.includes(true)) {
      if (matches.includes(undefined)) return notReplayed(name, "template");
      if (fallsThrough(name, template)) continue;
      return none(name, "SERVFAIL", { type: "Corefile", clause: "has a template without fallthrough for that zone" });
    }
    if (optionOf(template, "answer")) return notReplayed(name, "template");
    const [stated] = optionOf(template, "rcode")?.args ?? [];
    const rcode = (["NXDOMAIN", "SERVFAIL", "REFUSED"] satisfies Rcode[]).find((each) => each === stated) ?? "NODATA";
    return none(name, rcode, { type: "Corefile", clause: "has a template that gives no address for it" });
  }
  return undefined;
}

function byHosts(name: string, block: ServerBlock): Reply | undefined {
  const [hosts] = pluginsNamed(block, "hosts");
  if (!hosts || !takes(name, hosts.args.slice(1), block)) return undefined;
  const entries = hosts.body.filter(({ args }) => args.some((each) => canonicalName(each) === name));
  const ips = entries.flatMap((entry) => parseIP(entry.name) ?? []);
  if (ips.length > 0) return { type: "addresses", name, ips };
  // k3s adds its NodeHosts to the ConfigMap only once a node has registered, and it holds only the nodes' names.
  const [file = OWN_HOSTS_FILE] = hosts.args;
  if (file !== OWN_HOSTS_FILE && !file.endsWith("/NodeHosts")) return notReplayed(name, "hosts file");
  if (fallsThrough(name, hosts)) return undefined;
  return none(name, "SERVFAIL", { type: "Corefile", clause: "has a hosts plugin without fallthrough" });
}

function byKubernetes(name: string, block: ServerBlock, directory: Directory): Reply | Alias | undefined {
  const [plugin] = pluginsNamed(block, "kubernetes");
  const zone = plugin && closestZone(name, zonesOf(plugin.args, block));
  if (!plugin || zone === undefined) return undefined;
  if (optionOf(plugin, "multicluster")?.args.map(canonicalName).includes(zone))
    return notReplayed(name, "multicluster");
  const record = recordOf(name, zone, plugin, directory);
  if (record.type !== "none" || record.rcode !== "NXDOMAIN" || !fallsThrough(name, plugin)) return record;
  // A general forwarder is not expected to know the cluster's names, but one for this very zone is.
  const next = byOthers(name, block);
  return next.type === "unknown" || (next.type === "forwarded" && (next.isStub || zone === "")) ? next : record;
}

/** The servers to which the Corefile passes a name on, as they are written there. */
export function forwardTargets(name: string, servers: Servers): string[] {
  const block = blockFor(name, servers);
  return (block && forwarderOf(name, block)?.args.slice(1)) ?? [];
}

function forwarderOf(name: string, block: ServerBlock): Directive | undefined {
  return pluginsNamed(block, ...FORWARDERS).find((plugin) => {
    const excepted = optionOf(plugin, "except")?.args.map(canonicalName) ?? [];
    return isInZone(name, canonicalName(plugin.args[0] ?? "")) && closestZone(name, excepted) === undefined;
  });
}

function byOthers(name: string, block: ServerBlock): Reply {
  const source = pluginsNamed(block, ...OTHER_SOURCES).find((plugin) =>
    takes(name, plugin.name === "file" ? plugin.args.slice(1) : plugin.args, block),
  );
  if (source) return notReplayed(name, `${source.name} plugin`);
  const forwarder = forwarderOf(name, block);
  const isStub = forwarder?.args[0] !== "." || !block.zones.includes("");
  if (forwarder ?? pluginsNamed(block, ...CLOUD_SOURCES)[0]) return { type: "forwarded", name, isStub };
  return none(name, "SERVFAIL", { type: "Corefile", clause: "forwards it to no other server" });
}
