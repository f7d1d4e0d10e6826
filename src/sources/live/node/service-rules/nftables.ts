// Reads kube-proxy's table from the output of `nft list table`. See pkg/proxy/nftables/proxier.go in Kubernetes.
import { type Family, parseIP } from "../../../../address/ip.ts";
import { type Cut, frontendText } from "../../../../resources/node-state/service-rules.ts";
import { getOrMake, present } from "../../../../util/collections.ts";
import { type Action, Chains, type Rule, UNKNOWN_RULE } from "./chains.ts";
import { backendAt, backendIn, type Parser, protocolNamed, type ReadOutcome, type ReadTable } from "./table.ts";

const SERVICE_IPS = "service-ips";
const NODE_PORTS = "service-nodeports";
const TRANSLATING_MAPS = [SERVICE_IPS, NODE_PORTS];
const REFUSING_MAPS = ["no-endpoint-services", "no-endpoint-nodeports"];

/** The chains that kube-proxy writes for one port of a Service, or for one endpoint. */
const OF_SERVICE = /^(?:service|local|external|endpoint)-[A-Z\d]{8}-/;
const REMARKS = / comment "[^"]*"|\bcounter packets \d+ bytes \d+ ?/g;
const BLOCK = /^\t(\w+)(?: \w+)*? "?([^\s"]+)"? \{$/;
const ELEMENT = /^(?:(\S+) \. )?(\w+) \. (\d+) : (.+)$/;
const BASE_CHAIN = /^type (\w+) hook (\w+) /;
const LOOKUP =
  /^(?:ip6? daddr \. |(?:fib daddr type local )?(?:ip6? daddr (?:!= )?\S+ )*)meta l4proto \. th dport vmap @(\S+)$/;

/** These leave a packet on its way. */
const PASSING =
  /(?:^| )(?:jump mark-for-masquerade|mark set (?:meta )?mark \S+ \w+|update @\S+ \{ ip6? saddr \})$|^comment "/;
const BY_AFFINITY = /^ip6? saddr @affinity-\S+ (.+)$/;
const FROM_INSIDE = /^(?:ip6? saddr [\da-f.:/]+|fib saddr type local|iif(?:name)? \S+) (goto \S+)$/;
const VERDICT = /^(jump|goto) (\S+)$/;
const RANDOM_CHAIN = /^numgen random mod (\d+) vmap \{ (.*) \}$/;
const TRANSLATION = /^(?:meta l4proto \w+ )?dnat (?:ip6? )?(?:addr \. port )?to (.+)$/;
const RANDOM_BACKEND = /^numgen random mod (\d+) map \{ (.*) \}$/;

/** kube-proxy has two on the way from a hook to its maps. */
const MAX_COMMON_CHAINS = 100;

export class NFTablesParser implements Parser {
  readonly #family: Family;
  readonly #chains = new Chains();
  /** The rules of the few chains that belong to no Service, as they are written. */
  readonly #commonChains = new Map<string, string[]>();
  /** The verdict for each frontend, by the name of the map. */
  readonly #maps = new Map<string, Map<string, string>>();
  #block: { readonly kind: string; readonly name: string; readonly isOfService: boolean } | undefined;
  #state: "before" | "inside" | "after" = "before";
  #isDormant = false;
  #isFamiliar = true;

  constructor(family: Family) {
    this.#family = family;
  }

  line(text: string): void {
    if (text === "" || text.startsWith("#")) return;
    if (text === "\t}") this.#block = undefined;
    else if (this.#block?.kind === "chain") this.#rule(this.#block.name, this.#block.isOfService, plain(text));
    else if (this.#block) this.#elements(this.#block.name, text);
    else if (this.#state === "before" && text.startsWith("table ")) this.#state = "inside";
    else if (this.#state !== "inside") this.#isFamiliar = false;
    else if (text === "}") this.#state = "after";
    else this.#open(text);
  }

  tables(): readonly ReadTable[] | string {
    if (this.#state !== "after") return "the output of nft is cut off";
    if (this.#maps.size + this.#commonChains.size === 0 && this.#isFamiliar) return [];
    const cuts = this.#cuts();
    if (!this.#isFamiliar || !this.#maps.has(SERVICE_IPS))
      return "kube-proxy's table of nftables has an unfamiliar layout";

    const refusals = new Map(this.#entriesOf(REFUSING_MAPS).map(([map, at, verdict]) => [at, refusalBy(verdict, map)]));
    const frontends = this.#entriesOf(TRANSLATING_MAPS).map(([map, at, verdict]) => {
      const frontend = this.#chains.frontend(at, `@${map}`, actionOf(verdict), refusals.get(at));
      refusals.delete(at);
      return frontend;
    });
    for (const [at, refusal] of refusals) frontends.push({ at, ...refusal });
    return [{ family: this.#family, cuts, frontends }];
  }

  #entriesOf(maps: readonly string[]): (readonly [map: string, at: string, verdict: string])[] {
    return maps.flatMap((map) => [...(this.#maps.get(map) ?? [])].map(([at, verdict]) => [map, at, verdict] as const));
  }

  #open(text: string): void {
    const [, kind, name] = BLOCK.exec(text) ?? [];
    if (kind === undefined || name === undefined) {
      this.#isDormant ||= /^\tflags .*\bdormant\b/.test(text);
      return;
    }
    const isOfService = OF_SERVICE.test(name);
    this.#block = { kind, name, isOfService };
    if (kind === "chain" && !isOfService) this.#commonChains.set(name, []);
    if (kind === "map" && [...TRANSLATING_MAPS, ...REFUSING_MAPS].includes(name)) this.#maps.set(name, new Map());
  }

  #rule(chain: string, isOfService: boolean, text: string): void {
    if (text === "" || PASSING.test(text)) return;
    if (!isOfService) this.#commonChains.get(chain)?.push(text);
    this.#chains.add(chain, ruleOf(text));
  }

  /** nft breaks a long list of elements only after a comma. */
  #elements(name: string, text: string): void {
    const map = this.#maps.get(name);
    if (!map || /^\t\t(?:type|typeof|comment|size|flags) /.test(text)) return;
    for (const element of plain(text)
      .replace(/^elements = \{ |,$| \}$/g, "")
      .split(", ")) {
      const [, address, protocolName, port, verdict = ""] = ELEMENT.exec(element) ?? [];
      const protocol = protocolNamed(protocolName);
      const ip = address === undefined ? undefined : parseIP(address);
      if (protocol && (ip ?? address === undefined)) map.set(frontendText(ip, Number(port), protocol), verdict);
      else this.#isFamiliar = false;
    }
  }

  #cuts(): Cut[] {
    const chainsByHook = new Map<string, string[]>();
    for (const [name, [first = ""]] of this.#commonChains) {
      const [, type, hook = ""] = BASE_CHAIN.exec(first) ?? [];
      if (type === "nat" && !this.#isDormant) getOrMake(chainsByHook, hook, () => []).push(name);
    }
    const cutAt = (of: Cut["of"], hook: string, map: string): Cut | undefined => {
      const ends = (chainsByHook.get(hook) ?? []).map((chain) => this.#lastBefore(map, chain, new Set()));
      return ends.includes(undefined) ? undefined : { of, from: ends[0] ?? `the hook ${hook}`, to: `@${map}` };
    };
    const ofPods = cutAt("pods", "prerouting", SERVICE_IPS);
    const ofNodePorts = cutAt("node ports", "prerouting", NODE_PORTS);
    return present([ofPods, cutAt("node", "output", SERVICE_IPS), ofPods && ofNodePorts ? undefined : ofNodePorts]);
  }

  /** The chain in which the way from this one to the map ends. Undefined if it leads there. */
  #lastBefore(map: string, chain: string, visited: Set<string>): string | undefined {
    if (visited.has(chain) || visited.size > MAX_COMMON_CHAINS) return chain;
    visited.add(chain);
    let last = chain;
    for (const rule of this.#commonChains.get(chain) ?? []) {
      const lookedUp = LOOKUP.exec(rule)?.[1];
      if (lookedUp === map) return undefined;
      if (BASE_CHAIN.test(rule) || TRANSLATING_MAPS.includes(lookedUp ?? "")) continue;
      const action = actionOf(rule);
      if (action.type === "unknown") this.#isFamiliar = false;
      if (action.type !== "jump" && action.type !== "goto") break;
      const end = this.#lastBefore(map, action.targets[0] ?? "", visited);
      if (end === undefined || action.type === "goto") return end;
      last = end;
    }
    return last;
  }
}

function plain(text: string): string {
  return text.replace(REMARKS, "").trim();
}

function refusalBy(verdict: string, map: string): ReadOutcome {
  return { to: [], rest: verdict === "drop" ? "dropped" : "rejected", chain: `@${map}` };
}

function ruleOf(text: string): Rule {
  const action = actionOf(text);
  if (action.type !== "unknown") return { takes: "all", action };
  const ofAffinity = BY_AFFINITY.exec(text)?.[1];
  if (ofAffinity !== undefined) return { takes: "some", action: actionOf(ofAffinity) };
  const ofInside = FROM_INSIDE.exec(text)?.[1];
  return ofInside === undefined ? UNKNOWN_RULE : { takes: "inside", action: actionOf(ofInside) };
}

function actionOf(text: string): Action {
  if (text === "drop" || text === "accept" || text === "return" || text === "reject") return { type: text };
  const [, verb, chain] = VERDICT.exec(text) ?? [];
  if (chain !== undefined) return { type: verb === "jump" ? "jump" : "goto", targets: [chain] };
  const destination = TRANSLATION.exec(text)?.[1];
  const targets = destination === undefined ? chainsIn(text) : backendsIn(destination);
  if (!targets?.every((target) => target !== undefined)) return { type: "unknown" };
  return { type: destination === undefined ? "goto" : "translate", targets };
}

function chainsIn(text: string): (string | undefined)[] | undefined {
  return choicesOf(RANDOM_CHAIN.exec(text))?.map((choice) =>
    choice.startsWith("goto ") ? choice.slice(5) : undefined,
  );
}

function backendsIn(destination: string): (string | undefined)[] {
  const choices = choicesOf(RANDOM_BACKEND.exec(destination));
  if (!choices) return [backendIn(destination)];
  return choices.map((choice) => {
    const [address, port] = choice.split(" . ");
    return backendAt(address, port);
  });
}

/** The values of a map from random numbers. Undefined unless there is one for each number. */
function choicesOf(match: RegExpExecArray | null): string[] | undefined {
  const [, count, elements] = match ?? [];
  const choices = elements?.split(", ").map((element) => element.slice(element.indexOf(" : ") + 3));
  return choices?.length === Number(count) ? choices : undefined;
}
