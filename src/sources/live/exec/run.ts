import type { Gap } from "../../../model/source.ts";
import type { Container } from "../../../resources/core/pod-containers.ts";
import { OutputTooLong } from "./failure.ts";

/** Runs a command in a container. It gives nothing if the image lacks the program or the program fails. */
export type Run = (container: Container, ...command: string[]) => Promise<string | undefined>;

const NO_SHELL_OR_CAT: Gap = { code: "not-applicable", reason: "the image has no shell or cat" };

/**
 * The containers of a pod share its network, so the first that has the tools will do. `read` gives nothing for one that
 * lacks them. `tooLong` is the result if a command prints more than it may.
 */
export async function readInAnyContainer<T>(
  containers: readonly Container[],
  read: (container: Container) => Promise<T | undefined>,
  tooLong: Gap,
): Promise<T | Gap> {
  for (const container of containers) {
    try {
      const found = await read(container);
      if (found !== undefined) return found;
    } catch (error) {
      if (error instanceof OutputTooLong) return tooLong;
      throw error;
    }
  }
  return NO_SHELL_OR_CAT;
}

/** One table from the output of a script that prints `== NAME` before each. */
export function sectionOf(output: string, table: string): string | undefined {
  const heading = `${table}\n`;
  return output
    .split("== ")
    .find((section) => section.startsWith(heading))
    ?.slice(heading.length);
}
