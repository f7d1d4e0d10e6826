import { VERSION } from "../util/version.ts";
import { PROGRAM } from "./commands.ts";
import { COMPLETE, complete } from "./complete.ts";
import { EXIT, type ExitCode } from "./exit-code.ts";
import { helpText } from "./help.ts";
import { inspectCommand } from "./inspect-command.ts";
import type { IO } from "./io.ts";
import { reportFailure } from "./messages.ts";
import { type Invocation, parseCommandLine } from "./parse.ts";
import { preflightCommand } from "./preflight-command.ts";
import { outputFormat, render } from "./print.ts";
import { explainCommand, ipCommand, rangesCommand } from "./query-commands.ts";
import { rulesCommand } from "./rules-command.ts";
import { snapshotCommand } from "./snapshot-command.ts";

type Handler = (invocation: Invocation, io: IO) => Promise<ExitCode> | ExitCode;

/** For the commands that give no report. */
const HANDLERS: Readonly<Partial<Record<string, Handler>>> = {
  explain: explainCommand,
  ip: ipCommand,
  ranges: rangesCommand,
  preflight: preflightCommand,
  snapshot: snapshotCommand,
  rules: rulesCommand,
  version: versionCommand,
};

export async function run(argv: readonly string[], io: IO): Promise<ExitCode> {
  try {
    if (argv[0] === COMPLETE) return await complete(argv.slice(1), io).then(() => EXIT.clean);
    const request = parseCommandLine(argv);
    if ("command" in request) return await (HANDLERS[request.command.name] ?? inspectCommand)(request, io);
    io.stdout.write(helpText(request.helpOn, io.stdout));
    return EXIT.clean;
  } catch (error) {
    reportFailure(io, error);
    return EXIT.failure;
  }
}

function versionCommand(invocation: Invocation, io: IO): ExitCode {
  io.stdout.write(
    render(
      outputFormat(invocation),
      () => ({ version: VERSION }),
      () => `${PROGRAM} v${VERSION}\n`,
    ),
  );
  return EXIT.clean;
}
