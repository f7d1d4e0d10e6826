import type { Gap } from "../../../model/source.ts";
import type { Container } from "../../../resources/core/pod-containers.ts";
import type { Listener } from "../../../resources/pod-view.ts";
import { OutputTooLong } from "./failure.ts";
import { readInAnyContainer, type Run, sectionOf } from "./run.ts";
import { OPEN_STATES, readSocketTable, SOCKET_TABLES } from "./socket-table.ts";

const NO_TABLES: Gap = { code: "not-applicable", reason: "the container does not show its sockets" };
const TOO_MANY: Gap = { code: "failed", reason: "the pod has too many sockets to read them all" };

/**
 * Prints each table's name and then its open sockets, without the addresses of any peer. It leaves a TCP table at the
 * first connection, as a busy server has many thousands.
 */
const SCRIPT = `for table in ${SOCKET_TABLES.join(" ")}; do
  [ -r /proc/net/$table ] || continue
  echo "== $table"
  while read -r row own peer state rest; do
    case $table-$state in
      tcp*-${OPEN_STATES.TCP} | udp*-${OPEN_STATES.UDP}) echo "$row $own - $state" ;;
      tcp*-[0-9]*) break ;;
    esac
  done </proc/net/$table
done`;

export function listenersOf(
  containers: readonly Container[],
  run: Run,
  isBigEndian: boolean,
): Promise<readonly Listener[] | Gap> {
  const read = async (container: Container): Promise<Listener[] | Gap | undefined> =>
    (await byShell(container, run, isBigEndian)) ?? (await byCat(container, run, isBigEndian));
  return readInAnyContainer(containers, read, TOO_MANY);
}

async function byShell(container: Container, run: Run, isBigEndian: boolean): Promise<Listener[] | Gap | undefined> {
  const output = await run(container, "sh", "-c", SCRIPT);
  if (output === undefined) return undefined;
  if (sectionOf(output, "tcp") === undefined) return NO_TABLES;
  return SOCKET_TABLES.flatMap(
    (table) => readSocketTable(table, sectionOf(output, table) ?? "", isBigEndian).listeners,
  );
}

async function byCat(container: Container, run: Run, isBigEndian: boolean): Promise<Listener[] | undefined> {
  const listeners: Listener[] = [];
  for (const table of SOCKET_TABLES) {
    const text = await run(container, "cat", `/proc/net/${table}`).catch((error: unknown) => {
      // A list that was cut short proves no absence, unless the cut comes after the listeners.
      const isEnough = error instanceof OutputTooLong && readSocketTable(table, error.start, false).hasPassedListeners;
      if (isEnough) return error.start;
      throw error;
    });
    // A kernel without IPv6 lacks two of the tables, but every kernel has the first.
    if (text === undefined && table === "tcp") return undefined;
    listeners.push(...readSocketTable(table, text ?? "", isBigEndian).listeners);
  }
  return listeners;
}
