// Reads one rule as iptables-save prints it.
import type { Family } from "../../../../address/ip.ts";
import type { Action, Field } from "../../../../resources/node-state/filter.ts";
import {
  ALL_BITS,
  asQuote,
  hasAny,
  inverted,
  is,
  malformed,
  NO_TRACKING,
  notUnderstood,
  parseBits,
  type ParsedChange,
  type ParsedMatch,
  type ParsedRule,
  sourceTranslation,
} from "./parsed.ts";

interface Option {
  readonly name: string;
  readonly values: string[];
  readonly isNegated: boolean;
}

/** A match or a target with its options. The options that need no `-m` form one too, whose `flag` and `name` are empty. */
interface Module {
  readonly flag: string;
  readonly name: string;
  readonly options: Option[];
}

export function parseIPTablesRule(line: string, family: Family, isChain: (name: string) => boolean): ParsedRule {
  const [, chain = "", ...words] = wordsOf(line);
  const modules = modulesOf(words).filter(({ flag, name }) => flag !== "-m" || name !== "comment");
  const target = modules.find(({ flag }) => flag === "-j" || flag === "-g");
  return {
    text: asQuote(["-A", chain, ...modules.map(printed).filter((text) => text !== "")].join(" ")),
    matches: modules.filter((module) => module !== target).flatMap((module) => matchesOf(module, family)),
    ...(target ? effectOf(target, isChain) : { action: "continue" }),
  };
}

/** No quoted text is kept, so each becomes a pair of quotes. */
function wordsOf(line: string): string[] {
  const pieces = line.replaceAll(/\\./g, "_").split('"');
  if (pieces.length % 2 === 0) throw malformed();
  const outside = pieces.filter((_, index) => index % 2 === 0).join('""');
  return outside.split(" ").filter((word) => word !== "");
}

/** Their value is free text, which iptables leaves unquoted if it is one word, even one that looks like an option. */
const TEXT_OPTION = /^--(comment|\w*log-prefix|nfacct-name|name)$/;

function modulesOf(words: readonly string[]): Module[] {
  let module: Module = { flag: "", name: "", options: [] };
  const modules = [module];
  for (let index = 0; index < words.length; index++) {
    const isNegated = words[index] === "!";
    const word = words[isNegated ? ++index : index] ?? "";
    if (word === "-m" || word === "-j" || word === "-g") {
      const name = words[++index];
      if (name === undefined || isNegated) throw malformed();
      module = { flag: word, name, options: [] };
      modules.push(module);
    } else if (word.startsWith("-")) {
      const takesAnyWord = TEXT_OPTION.test(word) || word === "-i" || word === "-o";
      const option = { name: word, values: takesAnyWord ? [words[++index] ?? ""] : [], isNegated };
      (word.startsWith("--") ? module : modules[0])?.options.push(option);
    } else {
      const option = module.options.at(-1);
      if (!option || isNegated) throw malformed();
      option.values.push(word);
    }
  }
  return modules;
}

/** The options of any other module may hold a payload, a secret or a counter. */
const PRINTED_IN_FULL = new Set([
  ...["", "tcp", "udp", "sctp", "multiport", "iprange", "icmp", "icmp6", "conntrack", "state", "addrtype", "mark"],
  ...["connmark", "pkttype", "physdev", "rpfilter", "rt", "length", "limit", "statistic", "hashlimit", "connlimit"],
  ...["set", "recent", "owner", "ttl", "hl", "mac", "time", "policy", "tcpmss", "dscp", "tos", "socket"],
  ...["REJECT", "MARK", "CONNMARK", "CT", "NFQUEUE", "DNAT", "REDIRECT", "NETMAP", "SNAT"],
]);

function printed({ flag, name, options }: Module): string {
  const shown = PRINTED_IN_FULL.has(name) ? options.map(printedOption) : options.slice(0, 1).map(() => "...");
  return [flag, name, ...shown].join(" ").trim();
}

function printedOption({ name, values, isNegated }: Option): string {
  return [...(isNegated ? ["!"] : []), name, ...values].join(" ");
}

function matchesOf(module: Module, family: Family): ParsedMatch[] {
  const { name, options } = module;
  const has = (option: string): boolean => options.some((each) => each.name === option);
  if (name === "nfacct") return [];
  if (name === "rpfilter") return [is("hasWayBack", ["1"], has("--invert"))];
  if (name === "rt") return [is("hasRoutingHeader", ["1"])];
  if (options.length === 0) return ["", "tcp", "udp", "sctp"].includes(name) ? [] : [notUnderstood(printed(module))];
  const matches = options.map((option) => OPTIONS.get(`${name} ${option.name}`.trim())?.(option, { has, family }));
  const understood = matches.flatMap((each) => each ?? []);
  return matches.includes(undefined) ? [...understood, notUnderstood(printed(module))] : understood;
}

interface Context {
  /** Whether the module has some other option. */
  readonly has: (option: string) => boolean;
  readonly family: Family;
}

/** It gives nothing for a value that is not understood. */
type OptionReader = (option: Option, context: Context) => ParsedMatch[] | undefined;

function oneOf(field: Field, respell: (value: string) => string = (value) => value.toLowerCase()): OptionReader {
  return ({ values: [value], isNegated }) =>
    value === undefined ? undefined : [is(field, value.split(",").map(respell), isNegated)];
}

function ports(field: Field): OptionReader {
  return oneOf(field, (range) => range.replace(":", "-"));
}

function link(field: Field): OptionReader {
  return ({ values, isNegated }) => {
    const names = values.map((name) => name.replace(/\+$/, "*"));
    return [is(field, names, isNegated)];
  };
}

function masked(field: Field): OptionReader {
  return ({ values: [written = ""], isNegated }) => {
    const [value = "", mask] = written.split("/");
    return [{ ...is(field, [value], isNegated), mask }];
  };
}

/** A mask that is no prefix is printed as an address. */
function address(field: Field): OptionReader {
  return (option, context) => (/\/.*[.:]/.test(option.values[0] ?? "") ? masked(field) : oneOf(field))(option, context);
}

function anyFlag(field: Field): OptionReader {
  return ({ values: [flags = ""], isNegated }) => [hasAny(field, asFlags(flags), isNegated)];
}

function asFlags(list: string): string {
  return list.toLowerCase().replaceAll(",", "|").replaceAll("_", "-");
}

const tcpFlags: OptionReader = ({ values: [mask = "", set = ""], isNegated }) => [
  { ...is("tcpFlags", [asFlags(set)], isNegated), mask: asFlags(mask) },
];

const icmpType: OptionReader = ({ values: [written = ""], isNegated }) => {
  const [type = "", code = "0-255"] = written.replace("any", "0-255").split("/");
  return [{ fields: ["icmpType", "icmpCode"], values: [`${type} . ${code}`], isNegated }];
};

const eitherPort: OptionReader = ({ values: [list = ""], isNegated }) => {
  const ranges = list.replaceAll(":", "-").split(",");
  const values = ranges.flatMap((range) => [`${range} . 0-65535`, `0-65535 . ${range}`]);
  return [{ fields: ["sourcePort", "port"], values, isNegated }];
};

function addressType(field: Field, onLink?: Field): OptionReader {
  return ({ values: [written = ""], isNegated }, { has, family }) => {
    const asked = has("--limit-iface-in") ? onLink : field;
    const types = written.toLowerCase().split(",");
    // For IPv6, the kernel joins several types in a way of its own, and takes the node's addresses for unicast too.
    if (!asked || (family === "IPv6" && types.length > 1)) return undefined;
    return [is(asked, family === "IPv6" && written === "UNICAST" ? ["unicast", "local"] : types, isNegated)];
  };
}

function holds(field: Field): OptionReader {
  return ({ isNegated }) => [is(field, ["1"], isNegated)];
}

/** By the module's name and the option's. */
const OPTIONS = new Map<string, OptionReader>([
  ["-s", address("source")],
  ["-d", address("destination")],
  ["-i", link("inLink")],
  ["-o", link("outLink")],
  ["-p", oneOf("protocol")],
  ["-f", ({ isNegated }) => [hasAny("fragment", "0x1fff", isNegated)]],
  ...["tcp", "udp", "sctp"].flatMap((protocol): [string, OptionReader][] => [
    [`${protocol} --sport`, ports("sourcePort")],
    [`${protocol} --dport`, ports("port")],
  ]),
  ["tcp --tcp-flags", tcpFlags],
  ["multiport --sports", ports("sourcePort")],
  ["multiport --dports", ports("port")],
  ["multiport --ports", eitherPort],
  ["iprange --src-range", oneOf("source")],
  ["iprange --dst-range", oneOf("destination")],
  ["icmp --icmp-type", icmpType],
  ["icmp6 --icmpv6-type", icmpType],
  ["state --state", anyFlag("ctStateAndNAT")],
  ["conntrack --ctstate", anyFlag("ctStateAndNAT")],
  ["conntrack --ctstatus", anyFlag("ctStatus")],
  ["conntrack --ctdir", oneOf("ctDirection")],
  ["conntrack --ctorigdst", address("ctDestination")],
  ["conntrack --ctorigdstport", ports("ctPort")],
  ["addrtype --src-type", addressType("sourceType")],
  ["addrtype --dst-type", addressType("destinationType", "destinationTypeOnLink")],
  ["addrtype --limit-iface-in", () => []],
  ["mark --mark", masked("mark")],
  ["connmark --mark", masked("ctMark")],
  ["pkttype --pkt-type", oneOf("packetType")],
  ["physdev --physdev-is-bridged", holds("isBridged")],
]);

const VERDICTS = new Map<string, Action>([
  ["ACCEPT", "accept"],
  ["DROP", "drop"],
  ["REJECT", "reject"],
  ["RETURN", "return"],
  ["SNAT", "accept"],
  ["MASQUERADE", "accept"],
  ["DNAT", "redirect"],
  ["REDIRECT", "redirect"],
  ["NETMAP", "redirect"],
  ["TPROXY", "redirect"],
]);

/** These go on to the next rule, and change nothing that an understood match asks about. */
const HARMLESS_TARGETS = new Set([
  ...["LOG", "NFLOG", "ULOG", "TRACE", "AUDIT", "TCPMSS", "TCPOPTSTRIP", "CHECKSUM", "CLASSIFY", "DSCP", "TOS", "ECN"],
  ...["TTL", "HL", "SET", "TEE", "SECMARK", "CONNSECMARK", "IDLETIMER", "RATEEST", "LED", "CT"],
]);

function effectOf(target: Module, isChain: (name: string) => boolean): Omit<ParsedRule, "text" | "matches"> {
  const { flag, name, options } = target;
  if (flag === "-g") return { action: "goto", target: name };
  if (isChain(name)) return { action: "jump", target: name };
  if (name === "MARK" || name === "CONNMARK") return { action: "continue", changes: [markChange(target)] };
  if (name === "SNAT") return sourceTranslation(options[0]?.values[0] ?? "");
  if (name === "NOTRACK" || options.some((option) => option.name === "--notrack"))
    return { action: "continue", changes: [NO_TRACKING] };
  return { action: actionOfTarget(name) };
}

export function actionOfTarget(name: string): Action {
  return VERDICTS.get(name) ?? (HARMLESS_TARGETS.has(name) ? "continue" : "unknown");
}

function markChange({ name, options }: Module): ParsedChange {
  const byName = new Map(options.map((option) => [option.name, option.values[0]]));
  const of = name === "MARK" || byName.has("--restore-mark") ? "mark" : "ctMark";
  const [flip, cleared] = byName.get("--set-xmark")?.split("/").map(parseBits) ?? [];
  if (flip !== undefined && cleared !== undefined && options.length === 1) return { of, keep: inverted(cleared), flip };
  const [ofPacket, ofConnection] = [parseBits(byName.get("--nfmask")), parseBits(byName.get("--ctmask"))];
  if (ofPacket === undefined || ofConnection === undefined || options.length !== 3) return { of, blur: ALL_BITS };
  return of === "mark"
    ? { of, keep: inverted(ofPacket), copy: ofConnection }
    : { of, keep: inverted(ofConnection), copy: ofPacket };
}
