// Reads kube-proxy's rules from the output of iptables-save. See pkg/proxy/iptables/proxier.go in Kubernetes.
import { contains, parseCIDR } from "../../../../address/cidr.ts";
import { type Family, type IP, parseIP } from "../../../../address/ip.ts";
import { type Cut, frontendText } from "../../../../resources/node-state/service-rules.ts";
import { type Action, Chains, type Rule, UNKNOWN_RULE } from "./chains.ts";
import { backendIn, type Parser, protocolNamed, type ReadOutcome, type ReadTable } from "./table.ts";

const SERVICES = "KUBE-SERVICES";
const DECLARATION = `:${SERVICES} `;
const NODE_PORTS = "KUBE-NODEPORTS";
const HOOKS = [
  ["PREROUTING", "pods"],
  ["OUTPUT", "node"],
] as const;

const COMMENT = / -m comment --comment (?:"(?:[^"\\]|\\.)*"|\S+)/;
const RULE = /^-A (\S+)(.*?)(?: -([jg]) (\S+)(.*))?$/;

/** One port of one IP or, without the IP, a node port. The filter's rules limit a node port to local addresses. */
const FRONTEND =
  /^(?: -d ([\da-f.:]+)\/(?:32|128))? -p (\w+)(?: -m addrtype --dst-type LOCAL)? -m \w+ --dport (\d+)(.*)$/;
/** Older releases wrote these after the port of an external IP. */
const OF_EXTERNAL_IP = /^(?: -m physdev ! --physdev-is-in)? -m addrtype (?:! --src-type|--dst-type) LOCAL$/;

const BY_ADDRESS_ALONE = /^(?: -d [\da-f.:]+\/\d+)?$/;
const TAKES_ALL = /^(?: -p \w+)?(?: -m recent --set(?: [^-]\S*| --\S+)*)?(?: -m (?:tcp|udp|sctp))?$/;
const TAKES_SOME = /^ -m (?:statistic --mode random --probability [\d.]+|recent --rcheck(?: [^-]\S*| --\S+)*)$/;
const TAKES_INSIDE = /^ (?:-s \S+|-i \S+|-m addrtype --src-type LOCAL)$/;

/** These targets leave a packet on its way. */
const PASSING = new Set(["KUBE-MARK-MASQ", "MARK", "CONNMARK", "LOG", "NFLOG", "TRACE"]);
const ENDINGS = new Map<string, Action>([
  ["REJECT", { type: "reject" }],
  ["DROP", { type: "drop" }],
  ["KUBE-MARK-DROP", { type: "drop" }],
  ["ACCEPT", { type: "accept" }],
  ["RETURN", { type: "return" }],
]);
const TRANSLATING = new Set(["DNAT", "REDIRECT", "NETMAP"]);
const TAKING = new Set(["ACCEPT", "RETURN", ...TRANSLATING]);

interface WrittenRule {
  readonly chain: string;
  /** Its matches without the comment, each after a space. */
  readonly matches: string;
  readonly isGoto: boolean;
  readonly target: string;
  readonly options: string;
}

interface Destination {
  /** Unset for a node port. */
  readonly ip?: IP;
  readonly port: number;
  readonly protocol: string;
}

/** The first rule that a connection to a frontend meets. */
interface Entrance {
  readonly chain: string;
  readonly action: Action;
}

/** A rule of some other program, which comes before kube-proxy's and may take connections away from them. */
interface Diversion extends Entrance {
  readonly mayTake: (destination: Destination) => boolean;
}

export class IPTablesParser implements Parser {
  /** In IPVS mode, kube-proxy has a chain of the same name that only looks up sets. */
  isForIPVS = false;
  readonly #family: Family;
  readonly #chains = new Chains();
  readonly #entrances = new Map<string, Entrance & { readonly destination: Destination }>();
  readonly #refusals = new Map<string, ReadOutcome>();
  readonly #diversions: Diversion[] = [];
  /** The chains of other programs that a hook leads to before kube-proxy's, each with the jump there. */
  readonly #foreignChains = new Map<string, Diversion>();
  /** Their rules can come after the frontends in the output. */
  readonly #foreignDiversions: Diversion[] = [];
  /** The chains that have jumped on towards the frontends, and those in which no packet gets any further. */
  readonly #linked = new Set<string>();
  readonly #closed = new Set<string>();
  #hasServicesChain = false;
  #table: string | undefined;
  #doubt: string | undefined;

  constructor(family: Family) {
    this.#family = family;
  }

  line(text: string): void {
    if (text.startsWith("-A ")) this.#rule(text);
    else if (text.startsWith(":")) this.#hasServicesChain ||= this.#table === "nat" && text.startsWith(DECLARATION);
    else if (text.startsWith("*")) this.#table = text.slice(1);
    else if (text === "COMMIT") this.#table = undefined;
    else if (text.startsWith("# Table `nat'")) this.#doubt = "iptables cannot show all of the table nat";
    else if (text !== "" && !text.startsWith("#")) this.#doubt = "iptables has printed an unfamiliar line";
  }

  tables(): readonly ReadTable[] | string {
    if (this.#table !== undefined) return "the output of iptables is cut off";
    if (this.#doubt) return this.#doubt;
    if (!this.#hasServicesChain || this.isForIPVS) return [];
    const frontends = [...this.#entrances].map(([at, entrance]) => {
      const { chain, action } =
        this.#foreignDiversions.find(({ mayTake }) => mayTake(entrance.destination)) ?? entrance;
      return this.#chains.frontend(at, chain, action, this.#refusals.get(at));
    });
    for (const [at, refusal] of this.#refusals) if (!this.#entrances.has(at)) frontends.push({ at, ...refusal });
    return [{ family: this.#family, cuts: this.#cuts(), frontends }];
  }

  #cuts(): Cut[] {
    const cuts: Cut[] = HOOKS.filter(([hook]) => !this.#linked.has(hook)).map(([from, of]) => ({
      of,
      from,
      to: SERVICES,
    }));
    return this.#linked.has(SERVICES) ? cuts : [...cuts, { of: "node ports", from: SERVICES, to: NODE_PORTS }];
  }

  #rule(text: string): void {
    if (this.#table === "filter") this.#refusal(text);
    // Four rules in ten only mark a packet for masquerading.
    if (this.#table !== "nat" || text.endsWith(" -j KUBE-MARK-MASQ")) return;
    const rule = parseRule(text);
    if (!rule || PASSING.has(rule.target) || this.#closed.has(rule.chain)) return;
    if (rule.chain === "PREROUTING" || rule.chain === "OUTPUT") this.#atHook(rule);
    else if (rule.chain === SERVICES || rule.chain === NODE_PORTS) this.#amongFrontends(rule);
    else if (this.#foreignChains.has(rule.chain)) this.#inForeignChain(rule);
    else this.#chains.add(rule.chain, ruleOf(rule));
  }

  /** Most such chains leave Services alone. A rule there counts if it translates, and may match a Service. */
  #inForeignChain(rule: WrittenRule): void {
    const jump = this.#foreignChains.get(rule.chain);
    if (!jump || !TRANSLATING.has(rule.target)) return;
    const own = diversionBy(rule);
    this.#foreignDiversions.push({
      ...own,
      mayTake: (destination) => jump.mayTake(destination) && own.mayTake(destination),
    });
  }

  #refusal(text: string): void {
    if (!text.startsWith(`-A ${SERVICES} `) && !text.startsWith("-A KUBE-EXTERNAL-SERVICES ")) return;
    const rule = parseRule(text);
    const destination = rule && destinationOf(rule.matches);
    if (!destination || (rule.target !== "REJECT" && rule.target !== "DROP")) return;
    const rest = rule.target === "REJECT" ? "rejected" : "dropped";
    this.#refusals.set(textOf(destination), { to: [], rest, chain: rule.chain });
  }

  #atHook(rule: WrittenRule): void {
    const { chain, matches, target } = rule;
    if (this.#linked.has(chain)) return;
    if (target === SERVICES) {
      if (matches !== "") this.#doubt = `${chain} leads only some packets to ${SERVICES}`;
      this.#linked.add(chain);
    }
    if (target.startsWith("KUBE-")) return;
    if (!TAKING.has(target)) this.#foreignChains.set(target, diversionBy(rule));
    else if (matches === "") this.#closed.add(chain);
    else this.#diversions.push(diversionBy(rule));
  }

  #amongFrontends(rule: WrittenRule): void {
    const { chain, matches, target } = rule;
    if (target === NODE_PORTS) return void this.#linked.add(chain);
    if (matches.includes(" --match-set KUBE-")) return void (this.isForIPVS = true);
    // A second rule for each node port only counts the connections to localhost.
    if (chain === NODE_PORTS && matches.startsWith(" -d 127.0.0.0/8 ")) return;
    const destination = destinationOf(matches);
    if (!destination || (chain === SERVICES) !== (destination.ip !== undefined)) {
      this.#diversions.push(diversionBy(rule));
      return;
    }
    const at = textOf(destination);
    if (this.#entrances.has(at)) return;
    const diversion = this.#diversions.find(({ mayTake }) => mayTake(destination));
    this.#entrances.set(at, { ...(diversion ?? { chain, action: actionOf(rule) }), destination });
  }
}

/** Undefined for a rule without a target, which does nothing. */
function parseRule(text: string): WrittenRule | undefined {
  const [, chain, matches = "", verb, target, options = ""] = RULE.exec(text.replace(COMMENT, "")) ?? [];
  return chain === undefined || target === undefined
    ? undefined
    : { chain, matches, isGoto: verb === "g", target, options };
}

function destinationOf(matches: string): Destination | undefined {
  const [, address, protocolName, port, further = ""] = FRONTEND.exec(matches) ?? [];
  const protocol = protocolNamed(protocolName);
  if (!protocol || (further !== "" && !OF_EXTERNAL_IP.test(further))) return undefined;
  const ip = address === undefined ? undefined : parseIP(address);
  return address !== undefined && !ip ? undefined : { ip, port: Number(port), protocol };
}

function textOf({ ip, port, protocol }: Destination): string {
  return frontendText(ip, port, protocol);
}

/** It goes by the destination alone, and takes any other match to hold. */
function diversionBy(rule: WrittenRule): Diversion {
  const { chain, matches } = rule;
  const range = parseCIDR(/(?<!!) -d (\S+)/.exec(matches)?.[1] ?? "");
  const onlyPort = /(?<!!) --dport (\d+)(?: |$)/.exec(matches)?.[1];
  const isForNode = chain === NODE_PORTS || /(?<!!) --dst-type LOCAL/.test(matches);
  const mayTake: Diversion["mayTake"] = ({ ip, port }) => {
    if (onlyPort !== undefined && Number(onlyPort) !== port) return false;
    return ip ? !isForNode && (!range || contains(range, ip)) : isForNode || !range;
  };
  // A rule at one hook leaves the connections at the other alone.
  const isSure = chain.startsWith("KUBE-") && TAKING.has(rule.target) && BY_ADDRESS_ALONE.test(matches);
  return { chain, mayTake, action: isSure ? actionOf(rule) : { type: "unknown" } };
}

function ruleOf(rule: WrittenRule): Rule {
  const { chain, matches } = rule;
  const action = actionOf(rule);
  if (TAKES_ALL.test(matches)) return { takes: "all", action };
  if (TAKES_SOME.test(matches)) return { takes: "some", action };
  if (!TAKES_INSIDE.test(matches) || action.type !== "jump") return UNKNOWN_RULE;
  // In this chain, a source is one of those that a load balancer admits.
  return { takes: chain.startsWith("KUBE-FW-") ? "all" : "inside", action };
}

function actionOf({ isGoto, target, options }: WrittenRule): Action {
  if (target === "DNAT") {
    const backend = backendIn(/^ --to-destination (\S+)/.exec(options)?.[1] ?? "");
    return backend ? { type: "translate", targets: [backend] } : { type: "unknown" };
  }
  const isChain = target.startsWith("KUBE-");
  return ENDINGS.get(target) ?? (isChain ? { type: isGoto ? "goto" : "jump", targets: [target] } : { type: "unknown" });
}
