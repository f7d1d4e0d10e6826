// Writes the rules for a list of frontends as each program prints them. iptables and nft can also load what it writes.
import { createHash } from "node:crypto";
import { type Family, parseIP, toNumber } from "../../src/address/ip.ts";

export interface Socket {
  readonly ip: string;
  readonly port: number;
}

/** One without an `ip` is a node port, and one without backends is rejected. */
export interface Written {
  readonly ip?: string;
  readonly port: number;
  readonly protocol: "TCP" | "UDP" | "SCTP";
  readonly backends: readonly Socket[];
  readonly hasAffinity?: boolean;
  /** The Service's name in comments. */
  readonly name?: string;
}

const bracketed = (ip: string): string => (ip.includes(":") ? `[${ip}]` : ip);
export const socket = ({ ip, port }: Socket): string => `${bracketed(ip)}:${port}`;
const whole = (ip: string): string => `${ip}/${ip.includes(":") ? 128 : 32}`;
const lines = (all: readonly string[]): string => `${all.join("\n")}\n`;

function hashOf({ ip, port, protocol }: Written, backend?: Socket): string {
  const seed = [ip, port, protocol, backend && socket(backend)].join();
  return createHash("sha256").update(seed).digest("hex").slice(0, 16).toUpperCase();
}

export function asIPTables(frontends: readonly Written[], family: Family = "IPv4"): string {
  const chains = ["KUBE-MARK-MASQ", "KUBE-NODEPORTS", "KUBE-SERVICES"];
  const [refusals, entrances, rules]: [string[], string[], string[]] = [[], [], []];
  for (const frontend of frontends) {
    const { ip, port, backends, hasAffinity, name = "shop/web" } = frontend;
    const protocol = frontend.protocol.toLowerCase();
    const comment = `-m comment --comment ${JSON.stringify(name)}`;
    const address = ip ? `-d ${whole(ip)} ` : "";
    const matches = (more = ""): string => `${address}-p ${protocol} ${comment} ${more}-m ${protocol} --dport ${port}`;
    if (backends.length === 0) {
      const rule = ip
        ? `KUBE-SERVICES ${matches()}`
        : `KUBE-EXTERNAL-SERVICES ${matches("-m addrtype --dst-type LOCAL ")}`;
      refusals.push(`-A ${rule} -j REJECT --reject-with icmp${family === "IPv4" ? "" : "6"}-port-unreachable`);
      continue;
    }
    const chain = `KUBE-SVC-${hashOf(frontend)}`;
    chains.push(chain);
    entrances.push(`-A ${ip ? "KUBE-SERVICES" : "KUBE-NODEPORTS"} ${matches()} -j ${chain}`);
    rules.push(
      `-A ${chain} ! -s ${family === "IPv4" ? "10.244.0.0/16" : "fd00:244::/56"} ${matches()} -j KUBE-MARK-MASQ`,
    );
    const ends = backends.map((backend) => ({ backend, end: `KUBE-SEP-${hashOf(frontend, backend)}` }));
    for (const { end } of hasAffinity ? ends : []) {
      rules.push(`-A ${chain} ${comment} -m recent --rcheck --seconds 10800 --reap --name ${end} --rsource -j ${end}`);
    }
    for (const [index, { backend, end }] of ends.entries()) {
      const left = ends.length - index;
      const chance = left > 1 ? `-m statistic --mode random --probability ${(1 / left).toFixed(11)} ` : "";
      const memory = hasAffinity ? `-m recent --set --name ${end} --rsource ` : "";
      chains.push(end);
      rules.push(
        `-A ${chain} ${comment} ${chance}-j ${end}`,
        `-A ${end} -s ${whole(backend.ip)} ${comment} -j KUBE-MARK-MASQ`,
        `-A ${end} -p ${protocol} ${comment} ${memory}-m ${protocol} -j DNAT --to-destination ${socket(backend)}`,
      );
    }
  }
  return lines([
    ...["*filter", ":KUBE-EXTERNAL-SERVICES - [0:0]", ":KUBE-SERVICES - [0:0]", ...refusals, "COMMIT"],
    ...["*nat", ":PREROUTING ACCEPT [0:0]", ":OUTPUT ACCEPT [0:0]", ...chains.map((chain) => `:${chain} - [0:0]`)],
    ...["-A PREROUTING -j KUBE-SERVICES", "-A OUTPUT -j KUBE-SERVICES"],
    "-A KUBE-MARK-MASQ -j MARK --set-xmark 0x4000/0x4000",
    ...entrances,
    "-A KUBE-SERVICES -m addrtype --dst-type LOCAL -j KUBE-NODEPORTS",
    ...rules,
    "COMMIT",
  ]);
}

const block = (title: string, body: readonly string[]): string[] => [
  `\t${title} {`,
  ...body.map((line) => `\t\t${line}`),
  "\t}",
  "",
];

interface Layout {
  /** Newer releases put the endpoints into the Service's own chain, unless it has session affinity. */
  readonly isInlined?: boolean;
  /** An image without /etc/protocols prints numbers. */
  readonly hasNumbers?: boolean;
}

export function asNFTables(frontends: readonly Written[], family: Family = "IPv4", layout: Layout = {}): string {
  const ip = family === "IPv4" ? "ip" : "ip6";
  const addressType = family === "IPv4" ? "ipv4_addr" : "ipv6_addr";
  const protocolOf = ({ protocol }: Written): string =>
    layout.hasNumbers ? { TCP: "6", UDP: "17", SCTP: "132" }[protocol] : protocol.toLowerCase();
  const chainOf = (frontend: Written, backend?: Socket): string =>
    `${backend ? "endpoint" : "service"}-${hashOf(frontend, backend).slice(0, 8)}-shop/web/tcp/${hashOf(frontend).slice(8)}`;

  function map(name: string, hasIP: boolean, isServed: boolean): string[] {
    const elements = frontends
      .filter((each) => (each.ip !== undefined) === hasIP && each.backends.length > 0 === isServed)
      .map((each) => {
        const key = `${each.ip ? `${each.ip} . ` : ""}${protocolOf(each)} . ${each.port}`;
        const comment = `comment "${(each.name ?? "shop/web").replaceAll('"', "")}"`;
        return isServed ? `${key} : goto ${chainOf(each)}` : `${key} ${comment} : goto reject-chain`;
      });
    return block(`map ${name}`, [
      `type ${hasIP ? `${addressType} . ` : ""}inet_proto . inet_service : verdict`,
      ...(elements.length > 0 ? [`elements = { ${elements.join(",\n\t\t\t     ")} }`] : []),
    ]);
  }

  function chains(frontend: Written): string[] {
    const { backends, hasAffinity } = frontend;
    const dnat = `meta l4proto ${protocolOf(frontend)} dnat`;
    const random = (type: string, value: (backend: Socket) => string): string =>
      `numgen random mod ${backends.length} ${type} { ${backends.map((each, n) => `${n} : ${value(each)}`).join(", ")} }`;
    if (backends.length === 0) return [];
    if (layout.isInlined && !hasAffinity) {
      return block(`chain ${chainOf(frontend)}`, [
        `${dnat} ${ip} to ${random("map", (each) => `${each.ip} . ${each.port}`)}`,
      ]);
    }
    const setOf = (backend: Socket): string => chainOf(frontend, backend).replace("endpoint", "affinity");
    const remembered = hasAffinity ? backends : [];
    return [
      ...remembered.flatMap((backend) =>
        block(`set ${setOf(backend)}`, [`type ${addressType}`, "flags dynamic,timeout"]),
      ),
      ...backends.flatMap((backend) =>
        block(`chain ${chainOf(frontend, backend)}`, [
          `${ip} saddr ${backend.ip} jump mark-for-masquerade`,
          ...(hasAffinity ? [`update @${setOf(backend)} { ${ip} saddr }`] : []),
          `${dnat} to ${socket(backend)}`,
        ]),
      ),
      ...block(`chain ${chainOf(frontend)}`, [
        ...remembered.map((backend) => `${ip} saddr @${setOf(backend)} goto ${chainOf(frontend, backend)}`),
        random("vmap", (backend) => `goto ${chainOf(frontend, backend)}`),
      ]),
    ];
  }

  return lines([
    `table ${ip} kube-proxy {`,
    ...block("set nodeport-ips", [`type ${addressType}`]),
    ...map("no-endpoint-services", true, false),
    ...map("no-endpoint-nodeports", false, false),
    ...map("service-ips", true, true),
    ...map("service-nodeports", false, true),
    ...["prerouting", "output"].flatMap((hook) =>
      block(`chain nat-${hook}`, [`type nat hook ${hook} priority -100; policy accept;`, "jump services"]),
    ),
    ...block("chain services", [
      `${ip} daddr . meta l4proto . th dport vmap @service-ips`,
      `${ip} daddr @nodeport-ips meta l4proto . th dport vmap @service-nodeports`,
    ]),
    ...block("chain mark-for-masquerade", ["meta mark set meta mark | 0x00004000"]),
    ...block("chain reject-chain", ["reject"]),
    ...frontends.flatMap(chains),
    "}",
  ]);
}

function inHexadecimal({ ip, port }: Socket): string {
  const parsed = parseIP(ip);
  const digits = (parsed ? toNumber(parsed) : 0n).toString(16);
  const address = ip.includes(":")
    ? `[${digits.padStart(32, "0").replace(/.{4}(?!$)/g, "$&:")}]`
    : digits.padStart(8, "0").toUpperCase();
  return `${address}:${port.toString(16).padStart(4, "0").toUpperCase()}`;
}

/** IPVS has no frontend without an IP. `draining` stay behind at weight 0 in each. */
export function asIPVS(frontends: readonly Written[], draining: readonly Socket[] = []): string {
  const row = (backend: Socket, weight: number): string =>
    `  -> ${inHexadecimal(backend)}      Masq    ${weight}      3          0         `;
  return lines([
    "IP Virtual Server version 1.2.1 (size=4096)",
    "Prot LocalAddress:Port Scheduler Flags",
    "  -> RemoteAddress:Port Forward Weight ActiveConn InActConn",
    ...frontends.flatMap(({ ip = "", port, protocol, backends, hasAffinity }) => [
      `${protocol}  ${inHexadecimal({ ip, port })} rr  ${hasAffinity ? "persistent 2700000 FFFFFFFF" : ""}`,
      ...backends.map((backend) => row(backend, 1)),
      ...draining.map((backend) => row(backend, 0)),
    ]),
  ]);
}

/** `change` is applied to each entry as Cilium's API has it. */
export function asCilium(
  frontends: readonly Written[],
  family: Family = "IPv4",
  change: (entry: object, index: number) => object = (entry) => entry,
): string {
  const items = frontends.map(({ ip, port, protocol, backends, name }, id) => {
    const entry = {
      "backend-addresses": backends.map((backend) => ({ ...backend, protocol, state: "active", weight: 100 })),
      flags: { name, type: ip ? "ClusterIP" : "NodePort" },
      "frontend-address": { ip: ip ?? (family === "IPv4" ? "0.0.0.0" : "::"), port, protocol, scope: "external" },
      id,
    };
    return { spec: entry, status: { realized: change(entry, id) } };
  });
  return `${JSON.stringify(items, undefined, 2)}\n`;
}
