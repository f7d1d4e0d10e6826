import { type CIDR, parseCIDR, parseCIDRList } from "../../address/cidr.ts";
import { type IP, parseIP, toAddress } from "../../address/ip.ts";
import { parseRelease } from "../../model/release.ts";
import type { ReservedNetwork } from "../../model/source.ts";
import { type LabelTest, parseLabelSelector } from "../../replay/apiserver/label-selector.ts";
import type { NodeAddress } from "../../resources/core/node.ts";
import { parseTime, type Time } from "../../util/time.ts";

/** How to read a flag's text. `parse` gives undefined for text that is not what is `expected`. */
export interface ValueType<T> {
  readonly expected: string;
  readonly parse: (text: string) => T | undefined;
  /** All valid values, where there are few enough for completion to offer them. */
  readonly choices?: readonly string[];
}

/** Keeps the text beside its value, for output that repeats what the user typed. */
export function withText<T>(type: ValueType<T>): ValueType<{ readonly text: string; readonly value: T }> {
  return {
    ...type,
    parse(text) {
      const value = type.parse(text);
      return value === undefined ? undefined : { text, value };
    },
  };
}

export const anyText: ValueType<string> = { expected: "a value that is not empty", parse: (text) => text || undefined };

export const onOff: ValueType<boolean> = {
  expected: "true or false",
  parse: (text) => (/^(1|t|true)$/i.test(text) ? true : /^(0|f|false)$/i.test(text) ? false : undefined),
};

export function oneOf<const T extends string>(choices: readonly T[]): ValueType<T> {
  return {
    expected: `one of ${choices.join(", ")}`,
    parse: (text) => choices.find((choice) => choice === text),
    choices,
  };
}

export const count: ValueType<number> = {
  expected: "a whole number",
  parse: (text) => (/^\d{1,9}$/.test(text) ? Number(text) : undefined),
};

export const namespaceName: ValueType<string> = {
  expected: "a namespace's name: lowercase letters, digits and dashes",
  parse: (text) => (/^[a-z0-9]([-a-z0-9]*[a-z0-9])?$/.test(text) ? text : undefined),
};

const UNIT_MS: Partial<Record<string, number>> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000 };

/** Go's syntax, or bare seconds as kubectl's --request-timeout takes. */
export const durationMs: ValueType<number> = {
  expected: "a duration such as 0, 30s, 2m or 1h30m",
  parse(text) {
    if (/^\d+$/.test(text)) return Number(text) * 1000;
    const terms = [...text.matchAll(/(\d+(?:\.\d+)?)(ms|s|m|h)/gy)];
    if (terms.length === 0 || terms.map(([term]) => term).join("") !== text) return undefined;
    return terms.reduce((sum, [, amount, unit = ""]) => sum + Number(amount) * (UNIT_MS[unit] ?? 0), 0);
  },
};

export const moment: ValueType<Time> = {
  expected: "a time with its zone, such as 2025-06-10T12:00:00Z, or now",
  parse(text) {
    if (text === "now") return Date.now();
    const time = parseTime(text);
    const day = text.slice(0, 10);
    // The day is checked because Date would turn 30 February into a day in March.
    return time !== undefined && new Date(day).toISOString().startsWith(day) ? time : undefined;
  },
};

export const cidrList: ValueType<CIDR[]> = {
  expected: "CIDRs such as 10.96.0.0/12,fd00:96::/112",
  parse: parseCIDRList,
};

export const oneCIDR: ValueType<CIDR> = { expected: "one CIDR such as 10.0.0.0/8 or fd00::/8", parse: parseCIDR };

export const prefixLength: ValueType<number> = {
  expected: "a prefix length such as /16",
  parse: (text) => (/^\/?\d{1,3}$/.test(text) ? Number(text.replace("/", "")) : undefined),
};

export const release: ValueType<string> = {
  expected: "a Kubernetes release such as 1.21.2",
  parse: (text) => parseRelease(text) && text,
};

export const labelSelector: ValueType<LabelTest> = {
  expected: "a label selector such as app=web or 'tier in (api,db),!canary'",
  parse: parseLabelSelector,
};

export const keyValue: ValueType<readonly [key: string, value: string]> = {
  expected: "KEY=VALUE",
  parse(text) {
    const [, key, value = ""] = /^([^=]+)=(.*)$/s.exec(text) ?? [];
    return key === undefined ? undefined : [key, value];
  },
};

/** A dual-stack network has two CIDRs under one name. */
export const namedCIDRs: ValueType<ReservedNetwork[]> = {
  expected: "NAME=CIDR such as vpn=10.8.0.0/16, and the flag again for another name",
  parse(text) {
    const [name = "", cidrs = ""] = keyValue.parse(text) ?? [];
    return parseCIDRList(cidrs)?.map((cidr) => ({ name, cidr }));
  },
};

export const nodeIPList: ValueType<IP[]> = {
  expected: "one IP, or two joined by a comma",
  parse(text) {
    const ips = text === "" ? [] : text.split(",").map((piece) => parseIP(piece.trim()));
    return ips.every((ip) => ip !== undefined) ? ips : undefined;
  },
};

const ADDRESS_TYPES = ["InternalIP", "ExternalIP", "Hostname", "InternalDNS", "ExternalDNS"];

export const cloudAddress: ValueType<NodeAddress> = {
  expected: `TYPE=IP such as InternalIP=10.0.0.5; the types are ${ADDRESS_TYPES.join(", ")}`,
  parse(text) {
    const [given = "", value = ""] = keyValue.parse(text) ?? [];
    const type = ADDRESS_TYPES.find((each) => each.toLowerCase() === given.toLowerCase());
    const address = toAddress(value);
    return type && (type.endsWith("IP") ? address.ip : value) ? { type, ...address } : undefined;
  },
};

export interface ListenAddress {
  readonly text: string;
  /** Absent for every address of the machine. */
  readonly host?: string;
  readonly port: number;
}

const MAX_PORT = 65_535;

export const listenAddress: ValueType<ListenAddress> = {
  expected: "HOST:PORT such as 127.0.0.1:9090 or [::1]:9090, or :9090 for every address",
  parse(text) {
    const [, ipv6, name, port] = /^(?:\[([\da-f:.]+)\]|([\w.-]+))?:(\d{1,5})$/i.exec(text) ?? [];
    return Number(port) <= MAX_PORT ? { text, host: ipv6 ?? name, port: Number(port) } : undefined;
  },
};
