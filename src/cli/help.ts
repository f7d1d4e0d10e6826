import { groupBy } from "../util/collections.ts";
import { paragraph, type Terminal } from "../output/terminal/text.ts";
import { type Command, COMMANDS, PROGRAM } from "./commands.ts";
import { CONNECTION, flagInfo, type FlagName } from "./flags.ts";

const PURPOSE =
  "Rerun Kubernetes' own address logic on a cluster's pods, nodes and Services, and show where the reported status " +
  "differs from the computed one. It changes nothing in the cluster.";

const EXIT_CODES =
  "Exit codes: 0 nothing found, 1 findings, 2 could not inspect, 3 nothing found but some rules could not run.";

/** Laid out like kubectl's help: what it does, commented examples, then flags. */
export function helpText(command: Command | undefined, terminal: Terminal): string {
  const blocks = command ? commandHelp(command, terminal) : overview(terminal);
  return `${blocks.map((lines) => lines.join("\n")).join("\n\n")}\n`;
}

function overview(terminal: Terminal): string[][] {
  const entries = COMMANDS.map((command) => [usage(command), command.summary] as const);
  return [
    paragraph(PURPOSE, terminal),
    ["Usage:", `  ${PROGRAM} COMMAND [flags]`],
    ["Commands:", ...definitions(entries, 21, terminal)],
    examples(
      COMMANDS.filter(({ name }) => name !== "version").flatMap((command) => command.examples.slice(0, 1)),
      terminal,
    ),
    paragraph(EXIT_CODES, terminal),
    paragraph(`Use "${PROGRAM} COMMAND --help" for a command's flags.`, terminal),
  ];
}

function commandHelp(command: Command, terminal: Terminal): string[][] {
  const flagGroups = groupBy(command.flags, (name) => flagInfo(name).group).map((names) => [
    `${flagInfo(names[0]).group}:`,
    ...(flagInfo(names[0]).group === CONNECTION
      ? paragraph(names.map((name) => `--${name}`).join(", "), terminal, "  ")
      : definitions(
          names.map((name) => [flagUsage(name), flagInfo(name).describe]),
          30,
          terminal,
        )),
  ]);
  return [
    paragraph(`${command.summary}.`, terminal),
    ["Usage:", `  ${PROGRAM} ${usage(command)} [flags]`],
    ...(command.aliases ? [["Aliases:", `  ${command.aliases.join(", ")}`]] : []),
    examples(command.examples, terminal),
    ...flagGroups,
    ...(command.kinds ? [paragraph(EXIT_CODES, terminal)] : []),
  ];
}

function usage({ name, operands }: Command): string {
  return operands ? `${name} ${operands}` : name;
}

function flagUsage(name: FlagName): string {
  const { short, value } = flagInfo(name);
  return `${short ? `-${short}, ` : "    "}--${name}${value ? ` ${value}` : ""}`;
}

function definitions(entries: readonly (readonly [string, string])[], width: number, terminal: Terminal): string[] {
  return entries.flatMap(([term, meaning]) => paragraph(meaning, terminal, `  ${term.padEnd(width)}  `));
}

function examples(entries: Command["examples"], terminal: Terminal): string[] {
  return [
    "Examples:",
    ...entries.flatMap(([purpose, words]) => [...paragraph(purpose, terminal, "  # "), `  ${PROGRAM} ${words}`]),
  ];
}
