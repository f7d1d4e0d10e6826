// Builds the `filter` part of a NodeState from what iptables-save and nft print.
import { parseIP } from "../../src/address/ip.ts";
import { filterReader } from "../../src/sources/live/node/filter/index.ts";

/** A packet that a node forwards from its uplink to one of its pods. */
export const TO_POD = {
  path: "forward",
  protocol: "TCP",
  source: parseIP("10.244.0.5"),
  destination: parseIP("10.244.1.7"),
  port: 8080,
  inLink: "eth0",
  outLink: "cni0",
};

const SAVE_PROGRAMS = {
  iptables: ["iptables-nft", "IPv4"],
  ip6tables: ["iptables-nft", "IPv6"],
  legacy: ["iptables-legacy", "IPv4"],
  legacy6: ["iptables-legacy", "IPv6"],
};

function feed(sink, text) {
  for (const line of text.split("\n")) sink.line(line.trimStart());
  sink.end?.();
}

/**
 * `outputs` may have `iptables`, `ip6tables`, `legacy` and `legacy6`, each as its save program prints it, and `nft`, with
 * any number of tables. Lines may be indented. `unread` lists the rulesets that could not be read.
 */
export function nodeFilter(outputs = {}, unread = []) {
  const reader = filterReader();
  for (const [key, [ruleset, family]] of Object.entries(SAVE_PROGRAMS))
    feed(reader.iptables(ruleset, family), outputs[key] ?? "");
  for (const table of (outputs.nft ?? "").split(/^(?=[ \t]*table )/m)) {
    const [, family, name] = /^\s*table (\S+) (\S+)/.exec(table) ?? [];
    if (name) feed(reader.nftables(family, name), table);
  }
  return reader.result(unread);
}

/** One table as iptables-save prints it. The lines are those of `iptables -S`: `-P FORWARD DROP`, `-N NAME` and `-A ...`. */
export function savedTable(lines, table = "filter") {
  const chains = new Map(["PREROUTING", "INPUT", "FORWARD", "OUTPUT", "POSTROUTING"].map((name) => [name, "ACCEPT"]));
  if (table === "filter") for (const name of ["PREROUTING", "POSTROUTING"]) chains.delete(name);
  for (const [flag, name, policy] of lines.map((line) => line.split(" ")))
    chains.set(name, flag === "-P" ? policy : (chains.get(name) ?? "-"));
  const heads = [...chains].map(([name, policy]) => `:${name} ${policy} [0:0]`);
  return [`*${table}`, ...heads, ...lines.filter((line) => line.startsWith("-A ")), "COMMIT", ""].join("\n");
}

/** A table with one base chain, which is named after its hook, as nft prints it. `more` holds other chains and sets. */
export function nftTable(
  hook,
  rules,
  { table = "inet guard", priority = "filter", policy = "accept", more = "" } = {},
) {
  const head = `type filter hook ${hook} priority ${priority}; policy ${policy};`;
  return [`table ${table} {`, more, `chain ${hook} {`, head, ...rules, "}", "}", ""].join("\n");
}
