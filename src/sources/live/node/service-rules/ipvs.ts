// Reads /proc/net/ip_vs. See ip_vs_info_seq_show in Linux's net/netfilter/ipvs/ip_vs_ctl.c.
import { type Family, fromNumber, type IP, parseIP, socketText } from "../../../../address/ip.ts";
import { frontendText } from "../../../../resources/node-state/service-rules.ts";
import { type Parser, type ReadFrontend, type ReadTable, tablesByFamily } from "./table.ts";

const SOCKET = String.raw`([\dA-F]{8}|\[[\da-f:]+\]):([\dA-F]{4})`;
const FRONTEND = new RegExp(String.raw`^(TCP|UDP|SCTP) +${SOCKET} `);
const BACKEND = new RegExp(String.raw`^ +-> ${SOCKET} +\w+ +(\d+) +\d+ +\d+ *$`);
const COLUMNS = /^(?:Prot LocalAddress:Port | +-> RemoteAddress:Port )/;

export class IPVSParser implements Parser {
  readonly #frontends: Record<Family, ReadFrontend[]> = { IPv4: [], IPv6: [] };
  #backends: string[] = [];
  #hasTitle = false;
  #isFamiliar = true;

  line(text: string): void {
    if (text.startsWith("IP Virtual Server version ")) this.#hasTitle = true;
    // kube-proxy has no frontend that goes by a packet's mark.
    else if (text.startsWith("FWM ")) this.#backends = [];
    else if (!COLUMNS.test(text) && !this.#backend(text) && !this.#frontend(text)) this.#isFamiliar = false;
  }

  tables(): readonly ReadTable[] | string {
    if (!this.#hasTitle || !this.#isFamiliar) return "/proc/net/ip_vs has an unfamiliar layout";
    // IPVS answers that the port is unreachable if it has no backend to pick.
    const finished = (frontend: ReadFrontend): ReadFrontend =>
      frontend.to.length > 0 ? { ...frontend, to: frontend.to.toSorted() } : { ...frontend, rest: "rejected" };
    return tablesByFamily({ IPv4: this.#frontends.IPv4.map(finished), IPv6: this.#frontends.IPv6.map(finished) });
  }

  #frontend(text: string): boolean {
    const [, protocol = "", address, port = ""] = FRONTEND.exec(text) ?? [];
    const ip = ipIn(address);
    if (!ip) return false;
    this.#backends = [];
    this.#frontends[ip.family].push({ at: frontendText(ip, parseInt(port, 16), protocol), to: this.#backends });
    return true;
  }

  #backend(text: string): boolean {
    const [, address, port = "", weight] = BACKEND.exec(text) ?? [];
    const ip = ipIn(address);
    // kube-proxy keeps a former backend at weight 0 until its connections have ended.
    if (ip && Number(weight) > 0) this.#backends.push(socketText(ip, parseInt(port, 16)));
    return ip !== undefined;
  }
}

function ipIn(written: string | undefined): IP | undefined {
  if (written === undefined) return undefined;
  return written.startsWith("[") ? parseIP(written.slice(1, -1)) : fromNumber("IPv4", BigInt(`0x${written}`));
}
