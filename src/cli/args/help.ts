import { paragraph, type Terminal } from "../../output/terminal/text.ts";
import { groupBy } from "../../util/collections.ts";
import { EXIT_CODES_HELP } from "../exit-code.ts";
import { type Command, type Example, PROGRAM } from "./command.ts";
import { type Flag, type Flags, HEADINGS, inHelpOrder } from "./flag.ts";

const PURPOSE =
  "Rerun Kubernetes' own address logic on a cluster's pods, nodes and Services, and show where the reported status " +
  "differs from the computed one. It changes nothing in the cluster.";

const COMMAND_COLUMN_WIDTH = 21;
const FLAG_COLUMN_WIDTH = 30;

/** Help on one command, or else the overview. It is laid out like kubectl's: purpose, commented examples, flags. */
export function helpText(command: Command | undefined, commands: readonly Command[], terminal: Terminal): string {
  const blocks = command ? commandHelp(command, terminal) : overview(commands, terminal);
  return `${blocks.map((lines) => lines.join("\n")).join("\n\n")}\n`;
}

function overview(commands: readonly Command[], terminal: Terminal): string[][] {
  const entries = commands.map((command) => [usage(command), command.summary] as const);
  const firstExamples = commands.filter(({ isMinor }) => !isMinor).flatMap((command) => command.examples.slice(0, 1));
  return [
    paragraph(PURPOSE, terminal),
    ["Usage:", `  ${PROGRAM} COMMAND [flags]`],
    ["Commands:", ...definitions(entries, COMMAND_COLUMN_WIDTH, terminal)],
    examples(firstExamples, terminal),
    paragraph(EXIT_CODES_HELP, terminal),
    paragraph(`Use "${PROGRAM} COMMAND --help" for a command's flags.`, terminal),
  ];
}

function commandHelp(command: Command, terminal: Terminal): string[][] {
  return [
    paragraph(`${command.summary}.`, terminal),
    ["Usage:", `  ${PROGRAM} ${usage(command)} [flags]`],
    ...(command.aliases ? [["Aliases:", `  ${command.aliases.join(", ")}`]] : []),
    examples(command.examples, terminal),
    ...flagSections(command.flags, terminal),
    ...(command.epilogue ? [paragraph(command.epilogue, terminal)] : []),
  ];
}

function flagSections(flags: Flags, terminal: Terminal): string[][] {
  return groupBy(inHelpOrder(flags), ([, { heading }]) => heading).map((section) => {
    const { heading } = section[0][1];
    const title = `${HEADINGS[heading]}:`;
    // The connection flags are only named, because they are kubectl's own.
    if (heading === "connection") {
      return [title, ...paragraph(section.map(([name]) => `--${name}`).join(", "), terminal, "  ")];
    }
    const entries = section.map(([name, flag]) => [flagUsage(name, flag), flag.describe] as const);
    return [title, ...definitions(entries, FLAG_COLUMN_WIDTH, terminal)];
  });
}

function usage({ name, operands }: Command): string {
  return operands ? `${name} ${operands.usage}` : name;
}

function flagUsage(name: string, { short, placeholder }: Flag): string {
  return `${short ? `-${short}, ` : "    "}--${name}${placeholder ? ` ${placeholder}` : ""}`;
}

function definitions(entries: readonly (readonly [string, string])[], width: number, terminal: Terminal): string[] {
  return entries.flatMap(([term, meaning]) => paragraph(meaning, terminal, `  ${term.padEnd(width)}  `));
}

function examples(entries: readonly Example[], terminal: Terminal): string[] {
  return [
    "Examples:",
    ...entries.flatMap(([purpose, words]) => [...paragraph(purpose, terminal, "  # "), `  ${PROGRAM} ${words}`]),
  ];
}
