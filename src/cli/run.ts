import { EXIT, type ExitCode } from "../model/conclusion.ts";
import { COMPLETE, complete } from "./args/complete.ts";
import { dispatch } from "./args/parse.ts";
import { COMMANDS } from "./commands/index.ts";
import type { IO } from "./io.ts";
import { reportFailure } from "./messages.ts";

/** Runs one command line. It never throws: a failure is printed and becomes the exit code. */
export async function run(argv: readonly string[], io: IO): Promise<ExitCode> {
  try {
    if (argv[0] !== COMPLETE) return await dispatch(argv, COMMANDS, io);
    await complete(argv.slice(1), COMMANDS, io);
    return EXIT.clean;
  } catch (error) {
    reportFailure(io, error);
    return EXIT.failure;
  }
}
