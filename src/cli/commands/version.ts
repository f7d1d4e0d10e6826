import { EXIT } from "../../model/conclusion.ts";
import { VERSION } from "../../util/version.ts";
import { command, PROGRAM } from "../args/command.ts";
import { answerOutput } from "../flags/result.ts";
import { printAnswer } from "../print.ts";

export const version = command({
  name: "version",
  summary: "Print the plugin's version",
  flags: { output: answerOutput },
  examples: [["Print it for a script", "version -o json"]],
  isMinor: true,
  run({ flags }, io) {
    printAnswer(io, flags.output, { document: () => ({ version: VERSION }), text: () => `${PROGRAM} v${VERSION}\n` });
    return EXIT.clean;
  },
});
