import { parseIP } from "../../../address/ip.ts";
import type { Gap } from "../../../model/source.ts";
import type { Container } from "../../../resources/core/pod-containers.ts";
import {
  type HostsEntry,
  MAX_NAME_SERVERS,
  MAX_NDOTS,
  type ResolvConf,
  type ResolverView,
} from "../../../resources/pod-view.ts";
import { readInAnyContainer, type Run, sectionOf } from "./run.ts";

const TOO_LONG: Gap = { code: "failed", reason: "the pod's /etc/hosts is too long to read" };

/** A libc shows in the name of its loader. */
const SCRIPT = `for file in resolv.conf hosts; do
  [ -r /etc/$file ] || continue
  echo "== $file"
  while read -r line || [ -n "$line" ]; do echo "\${line%%#*}"; done </etc/$file
done
echo "== loaders"
for file in /lib/ld-musl-* /lib/ld-linux* /lib64/ld-linux* /lib64/ld64.so* /lib/ld64.so*; do
  if [ -e "$file" ]; then echo "$file"; fi
done`;

/** The containers share the two files, but each has its own libc. So that is given only for a pod with one container. */
export function resolverOf(containers: readonly Container[], run: Run): Promise<ResolverView | Gap> {
  const read = async (container: Container): Promise<ResolverView | undefined> => {
    const output = await run(container, "sh", "-c", SCRIPT);
    const fileOf = async (name: string): Promise<string | undefined> =>
      output === undefined ? run(container, "cat", `/etc/${name}`) : sectionOf(output, name);
    const conf = await fileOf("resolv.conf");
    if (conf === undefined) return undefined;
    const libc = containers.length === 1 ? libcOf(sectionOf(output ?? "", "loaders") ?? "") : undefined;
    return { conf: parseResolvConf(conf), hosts: parseHosts((await fileOf("hosts")) ?? ""), libc };
  };
  return readInAnyContainer(containers, read, TOO_LONG);
}

function libcOf(loaders: string): ResolverView["libc"] {
  const hasMusl = loaders.includes("ld-musl");
  const hasGlibc = /ld-linux|ld64/.test(loaders);
  if (hasMusl === hasGlibc) return undefined;
  return hasMusl ? "musl" : "glibc";
}

function wordsOfLines(text: string): string[][] {
  return text.split("\n").map((line) =>
    line
      .replace(/[#;].*/, "")
      .trim()
      .toLowerCase()
      .split(/\s+/),
  );
}

export function parseResolvConf(text: string): ResolvConf {
  const lines = wordsOfLines(text);
  const servers = lines.flatMap(([key, address = ""]) => (key === "nameserver" && parseIP(address)) || []);
  // Of several search and domain lines, the last one counts.
  const [, ...searches] = lines.findLast(([key]) => key === "search" || key === "domain") ?? [];
  const options = lines.filter(([key]) => key === "options").flat();
  const ndots = options.findLast((option) => /^ndots:\d+$/.test(option))?.slice("ndots:".length) ?? "1";
  return {
    servers: servers.slice(0, MAX_NAME_SERVERS),
    searches: searches.map((domain) => domain.replace(/\.$/, "")),
    ndots: Math.min(Number(ndots), MAX_NDOTS),
  };
}

export function parseHosts(text: string): HostsEntry[] {
  return wordsOfLines(text).flatMap(([address = "", ...names]) => {
    const ip = parseIP(address);
    return ip ? { ip, names } : [];
  });
}
