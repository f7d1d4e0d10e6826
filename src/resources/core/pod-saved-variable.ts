// A snapshot keeps no argument or variable as it was written. What was found in them goes into variables of its own.
import { isRecord } from "../shapes/shape.ts";
import { type Configured, valueOf } from "./pod-port-settings.ts";

type SavedPod = Record<string, unknown>;

/** Gives the first container of a saved pod a variable that holds a table. No cell may have a comma or a bar. */
export function withTable(savedPod: SavedPod, name: string, rows: readonly (readonly (string | number)[])[]): SavedPod {
  const { spec } = savedPod;
  if (rows.length === 0 || !isRecord(spec) || !Array.isArray(spec.containers)) return savedPod;
  const [first, ...others] = spec.containers as { env?: object[] }[];
  const env = [...(first?.env ?? []), { name, value: rows.map((row) => row.join("|")).join() }];
  return { ...savedPod, spec: { ...spec, containers: [{ ...first, env }, ...others] } };
}

/** The rows of that table, or undefined if the pod has none. Anyone can write a file, so the cells have to be checked. */
export function savedTable([first]: readonly Configured[], name: string): string[][] | undefined {
  const variable = first?.env.findLast((each) => isRecord(each) && each.name === name);
  if (!variable) return undefined;
  return valueOf(variable)
    .split(",")
    .map((row) => row.split("|"));
}
