import { setFlagsFromString } from "node:v8";

/**
 * Makes V8 collect garbage once the heap has grown by so many percent. It otherwise lets the heap grow up to fourfold,
 * which saves a little time, but is too much for the largest clusters and for a watch with a memory limit.
 */
export function limitHeapGrowth(percent: number): void {
  setFlagsFromString(`--heap-growing-percent=${percent}`);
}
