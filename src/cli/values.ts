import { type CIDR, parseCIDRList } from "../address/cidr.ts";
import { type IP, parseIP, toAddress } from "../address/ip.ts";
import type { NodeAddress } from "../model/objects.ts";
import { parseRelease } from "../model/release.ts";
import { type LabelTest, parseLabelSelector } from "../replay/apiserver/label-selector.ts";
import { Problem } from "../util/problem.ts";
import { parseTime, type Time } from "../util/time.ts";
import { quoted } from "../util/words.ts";
import type { FlagName } from "./flags.ts";
import type { GivenFlags } from "./parse.ts";

/** How to read a flag's text. `parse` gives undefined for text that is not what is `expected`. */
export interface ValueType<T> {
  readonly expected: string;
  readonly parse: (text: string) => T | undefined;
}

function read<T>(name: FlagName, text: string, type: ValueType<T>): T {
  const value = type.parse(text);
  if (value === undefined) throw new Problem(`invalid value ${quoted(text)} for --${name}`, `Use ${type.expected}.`);
  return value;
}

/** As in kubectl, the last value wins and an empty one is the default. */
export function flagValue<T>({ flags }: GivenFlags, name: FlagName, type: ValueType<T>): T | undefined {
  const text = flags[name]?.at(-1);
  return text ? read(name, text, type) : undefined;
}

export function flagValues<T>({ flags }: GivenFlags, name: FlagName, type: ValueType<T>): T[] {
  return (flags[name] ?? []).map((text) => read(name, text, type));
}

export const anyText: ValueType<string> = { expected: "a value that is not empty", parse: (text) => text || undefined };

export const onOff: ValueType<boolean> = {
  expected: "true or false",
  parse: (text) => (/^(1|t|true)$/i.test(text) ? true : /^(0|f|false)$/i.test(text) ? false : undefined),
};

export function oneOf<T extends string>(choices: readonly T[]): ValueType<T> {
  return { expected: `one of ${choices.join(", ")}`, parse: (text) => choices.find((choice) => choice === text) };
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
    const [time, day] = [parseTime(text), text.slice(0, 10)];
    // 30 February would roll over into March.
    return time !== undefined && new Date(day).toISOString().startsWith(day) ? time : undefined;
  },
};

export const cidrList: ValueType<CIDR[]> = {
  expected: "CIDRs such as 10.96.0.0/12,fd00:96::/112",
  parse: parseCIDRList,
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
    const [type, address] = [
      ADDRESS_TYPES.find((each) => each.toLowerCase() === given.toLowerCase()),
      toAddress(value),
    ];
    return type && (type.endsWith("IP") ? address.ip : value) ? { type, ...address } : undefined;
  },
};
