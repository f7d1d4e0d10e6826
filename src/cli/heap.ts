// V8 sizes its heap for a program that runs long and has the machine to itself. These are the only flags that the plugin
// sets, and docs/reference/performance.md shows the memory that results.
import { setFlagsFromString } from "node:v8";

/** What a run against a cluster holds, from the least to the most. */
const LOADS = {
  /** The space for new objects would grow to a third of all the memory, and save no time. */
  few: ["--semi-space-growth-factor=1"],
  /** With long lists, that space does save time. */
  many: ["--semi-space-growth-factor=2"],
  /** The heap would grow up to fourfold between two collections. Each pass leaves much garbage, so this is not tight. */
  watched: ["--semi-space-growth-factor=2", "--heap-growing-percent=100"],
  huge: ["--semi-space-growth-factor=2", "--heap-growing-percent=20"],
};

export type Load = keyof typeof LOADS;

export function loadOf(objectsInList: number): Load {
  if (objectsInList >= 50_000) return "huge";
  return objectsInList >= 5000 ? "many" : "few";
}

const ORDER = Object.keys(LOADS);
let largest = -1;

/** A load that is lighter than an earlier one changes nothing. */
export function fitHeapTo(load: Load): void {
  if (ORDER.indexOf(load) <= largest) return;
  largest = ORDER.indexOf(load);
  for (const flag of LOADS[load]) setFlagsFromString(flag);
}
