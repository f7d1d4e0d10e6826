import type { Gap } from "../../../model/source.ts";
import type { Container } from "../../../resources/core/pod-containers.ts";
import type { InterfaceIP } from "../../../resources/pod-view.ts";
import { ADDRESS_TABLES, type AddressTables, readAddressTables } from "./address-tables.ts";
import { readInAnyContainer, type Run, sectionOf } from "./run.ts";

const NO_TABLES: Gap = { code: "not-applicable", reason: "the container does not show its addresses" };
const TOO_MANY: Gap = { code: "failed", reason: "the pod has too many routes to read them all" };

const SCRIPT = `for table in ${ADDRESS_TABLES.join(" ")}; do
  [ -r /proc/net/$table ] || continue
  echo "== $table"
  while read -r line; do echo "$line"; done </proc/net/$table
done`;

export function interfaceIPsOf(
  containers: readonly Container[],
  run: Run,
  isBigEndian: boolean,
): Promise<readonly InterfaceIP[] | Gap> {
  const read = async (container: Container): Promise<InterfaceIP[] | Gap | undefined> => {
    const tables = (await byShell(container, run)) ?? (await byCat(container, run));
    if (!tables) return undefined;
    // Linux always has this table. A sandbox such as gVisor lacks it, and would seem to have no IPv4 address.
    return tables.fib_trie === undefined ? NO_TABLES : readAddressTables(tables, isBigEndian);
  };
  return readInAnyContainer(containers, read, TOO_MANY);
}

async function byShell(container: Container, run: Run): Promise<AddressTables | undefined> {
  const output = await run(container, "sh", "-c", SCRIPT);
  if (output === undefined) return undefined;
  return Object.fromEntries(ADDRESS_TABLES.map((table) => [table, sectionOf(output, table)]));
}

async function byCat(container: Container, run: Run): Promise<AddressTables | undefined> {
  const tables: Record<string, string | undefined> = {};
  for (const table of ADDRESS_TABLES) {
    tables[table] = await run(container, "cat", `/proc/net/${table}`);
    if (tables.fib_trie === undefined) return undefined;
  }
  return tables;
}
