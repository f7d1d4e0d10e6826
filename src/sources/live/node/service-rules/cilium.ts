// Reads the output of `cilium-dbg service list -o json`. See ServiceSpec in Cilium's api/v1/openapi.yaml.
import { type Family, localScope, parseIP } from "../../../../address/ip.ts";
import { ANY_PROTOCOL, frontendText } from "../../../../resources/node-state/service-rules.ts";
import { json, requiredList } from "../../../../resources/shapes/modifiers.ts";
import { number, requiredText, text } from "../../../../resources/shapes/scalars.ts";
import { tryParse, type Value } from "../../../../resources/shapes/shape.ts";
import { list, object } from "../../../../resources/shapes/structures.ts";
import { present, unique } from "../../../../util/collections.ts";
import {
  backendAt,
  type Parser,
  protocolNamed,
  type ReadFrontend,
  type ReadOutcome,
  type ReadTable,
  tablesByFamily,
  UNKNOWN,
} from "./table.ts";

const realized = object({
  "frontend-address": object({ ip: requiredText, port: number, protocol: text, scope: text }),
  "backend-addresses": list(object({ ip: requiredText, port: number, state: text })),
  flags: object({ type: text }),
});
type Realized = Value<typeof realized>;
const services = json(requiredList(object({ status: object({ realized }) })));

/** A Service with 10,000 backends takes less. */
const MAX_ITEM_LINES = 500_000;

export class CiliumParser implements Parser {
  readonly #frontends: Record<Family, ReadFrontend[]> = { IPv4: [], IPv6: [] };
  /** What the node itself and its pods get, where that differs. */
  readonly #inside = new Map<string, ReadOutcome>();
  #lines: string[] = [];
  #isFamiliar = true;

  /** The list is indented, so each item is parsed at its last line, and the whole is never held. */
  line(text: string): void {
    if (!this.#isFamiliar) return;
    if (text === "  },") {
      this.#take(`${this.#lines.join("\n")}}]`);
      this.#lines = ["["];
    } else if (this.#lines.push(text) > MAX_ITEM_LINES) this.#isFamiliar = false;
  }

  end(): void {
    const rest = this.#lines.join("\n");
    // Go prints an empty list that was never made as null.
    if (rest !== "null") this.#take(rest);
  }

  tables(): readonly ReadTable[] | string {
    if (!this.#isFamiliar) return "Cilium's list of services is cut off, or has an unfamiliar layout";
    const finished = (frontend: ReadFrontend): ReadFrontend => ({ ...frontend, inside: this.#inside.get(frontend.at) });
    return tablesByFamily({ IPv4: this.#frontends.IPv4.map(finished), IPv6: this.#frontends.IPv6.map(finished) });
  }

  #take(source: string): void {
    const items = tryParse(services, source);
    if (!items) this.#isFamiliar = false;
    for (const { status } of items ?? []) this.#add(status.realized);
  }

  #add(service: Realized): void {
    const { ip: address, port = 0, protocol, scope } = service["frontend-address"];
    const ip = parseIP(address);
    if (!ip) return;
    const isNodePort = localScope(ip) === "unspecified";
    const at = frontendText(isNodePort ? undefined : ip, port, protocolNamed(protocol) ?? ANY_PROTOCOL);
    if (scope === "internal") this.#inside.set(at, outcomeOf(service));
    else this.#frontends[ip.family].push({ at, ...outcomeOf(service) });
  }
}

function outcomeOf({ "backend-addresses": backends, flags }: Realized): ReadOutcome {
  const inState = (wanted: string): (string | undefined)[] =>
    backends.filter(({ state = "active" }) => state === wanted).map(({ ip, port }) => backendAt(ip, port));
  const active = inState("active");
  const used = active.length > 0 ? active : inState("terminating");
  // A redirect policy and Cilium's own health checks choose backends by what no EndpointSlice shows.
  const isOwnChoice = flags.type === "LocalRedirect" || inState("quarantined").length > 0;
  if (isOwnChoice || used.includes(undefined)) return UNKNOWN;
  return used.length > 0 ? { to: unique(present(used)).sort() } : { to: [], rest: "rejected" };
}
