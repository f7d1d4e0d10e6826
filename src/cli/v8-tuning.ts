// V8 tunes itself for a program that runs long and has the machine to itself. These are the only flags that the plugin
// sets, and docs/reference/performance.md shows the time and memory that result.
import { getHeapSpaceStatistics, setFlagsFromString } from "node:v8";

const GROW_NEW_SPACE = "--semi-space-growth-factor=2";
const KEEP_NEW_SPACE = "--semi-space-growth-factor=1";
/** Most loops run only once over the pods. Inlining as much as usual takes longer to compile than it then saves. */
const INLINE_LESS = "--max-inlined-bytecode-size-cumulative=150";
const FOR_LONG_RUNS = ["--opt", INLINE_LESS, "--parallel-scavenge", GROW_NEW_SPACE];
/** More space for new objects saves no time, and Node 24 would take eight times as much. */
const MAX_NEW_SPACE_BYTES = 16_000_000;

/** What a run against a cluster holds, from the least to the most. */
const LOADS = {
  /** The run ends before optimised code, more space for new objects, or threads that collect them, have paid off. */
  few: ["--no-opt", "--no-parallel-scavenge", KEEP_NEW_SPACE],
  many: FOR_LONG_RUNS,
  /** The heap would grow up to fourfold between two collections. Each pass leaves much garbage, so this is not tight. */
  watched: [...FOR_LONG_RUNS, "--heap-growing-percent=100"],
  huge: [...FOR_LONG_RUNS, "--heap-growing-percent=20"],
};

export type Load = keyof typeof LOADS;

export function loadOf(objectsInList: number): Load {
  if (objectsInList >= 50_000) return "huge";
  return objectsInList >= 2500 ? "many" : "few";
}

const ORDER = Object.keys(LOADS);
let largest = -1;

/** Called again and again as lists are read. A load that is lighter than an earlier one does not replace it. */
export function tuneFor(load: Load): void {
  if (ORDER.indexOf(load) > largest) {
    largest = ORDER.indexOf(load);
    for (const flag of LOADS[load]) setFlagsFromString(flag);
  }
  // A running V8 takes no limit for this space, so its growth is stopped instead.
  const newSpace = getHeapSpaceStatistics().find(({ space_name }) => space_name === "new_space");
  if ((newSpace?.space_size ?? 0) >= MAX_NEW_SPACE_BYTES) setFlagsFromString(KEEP_NEW_SPACE);
}
