import type { Gap } from "../../../model/source.ts";
import type { Container } from "../../../resources/core/pod-containers.ts";

/** Runs a command in a container. It gives nothing if the image lacks the program or the program fails. */
export type Run = (container: Container, ...command: string[]) => Promise<string | undefined>;

export const NO_SHELL_OR_CAT: Gap = { code: "not-applicable", reason: "the image has no shell or cat" };

/** One table from the output of a script that prints `== NAME` before each. */
export function sectionOf(output: string, table: string): string | undefined {
  const heading = `${table}\n`;
  return output
    .split("== ")
    .find((section) => section.startsWith(heading))
    ?.slice(heading.length);
}
