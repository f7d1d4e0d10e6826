import { setFlagsFromString } from "node:v8";

/**
 * Makes V8 collect garbage once the heap has grown by a fifth. It otherwise lets the heap grow up to fourfold, which saves
 * a little time, but is too much for the largest clusters and for a watch with a memory limit.
 */
export function limitHeapGrowth(): void {
  setFlagsFromString("--heap-growing-percent=20");
}
