// A transcript is a `console` block in the manual that starts with `$ kubectl network-inspect`.
// Its commands are run as written, from the project's root.
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Readable } from "node:stream";
import { split } from "shlex";
import { run } from "../../src/cli/run.ts";

const TRANSCRIPT = /^```console\n(\$ kubectl network-inspect [^]*?)^```$/gm;
/** A line that starts with a prompt, and the lines that continue it after a backslash. */
const COMMAND = /^\$ ((?:.*\\\n)*.*)$/gm;
const PLUGIN = "kubectl network-inspect ";
const COMMANDS_WITHOUT_INPUT = ["rules", "version"];

/** What the commands of one page leave behind for the next command. */
interface Shell {
  /** Holds the files that commands write with `>`. */
  readonly directory: string;
  exitCode: number;
}

/** The paths of the README and of every page under docs/. */
export function manualPages(): string[] {
  const names = readdirSync("docs", { recursive: true, encoding: "utf8" });
  return ["README.md", ...names.filter((name) => name.endsWith(".md")).map((name) => join("docs", name))];
}

function needsNoCluster([name = "", ...words]: readonly string[]): boolean {
  const startsWithTwoFiles = words.slice(0, 2).filter((word) => word.endsWith(".json")).length === 2;
  return name === "diff" ? startsWithTwoFiles : words.includes("-f") || COMMANDS_WITHOUT_INPUT.includes(name);
}

/** Runs one command, and returns what a terminal of 80 columns would show. */
async function runCommand(command: string, shell: Shell): Promise<string> {
  if (command === "echo $?") return `${shell.exitCode}\n`;
  if (!command.startsWith(PLUGIN)) throw new Error(`A transcript cannot run this command: ${command}`);

  const line = command.slice(PLUGIN.length).replaceAll("\\\n", " ");
  const [beforePipe = "", lineCount] = line.split(" | head -n ");
  const [words = "", outputFile] = beforePipe.split(" > ");
  const writtenFiles = readdirSync(shell.directory);
  const argv = split(words).map((word) => (writtenFiles.includes(word) ? join(shell.directory, word) : word));
  // The plugin would otherwise contact the cluster of whoever builds the manual.
  if (!needsNoCluster(argv)) throw new Error(`A command in a transcript has to read files alone: ${command}`);

  let shown = "";
  let redirected = "";
  const terminal = { columns: 80, hasColor: false, write: (text: string) => void (shown += text) };
  const file = { ...terminal, write: (text: string) => void (redirected += text) };
  shell.exitCode = await run(argv, {
    stdin: () => Readable.from([]),
    stdout: outputFile === undefined ? terminal : file,
    stderr: terminal,
    env: {},
    sleep: () => Promise.resolve(),
    stopSignal: () => AbortSignal.abort(),
  });
  if (shell.exitCode === 2) throw new Error(`${command}\n${shown}`);
  if (outputFile !== undefined) writeFileSync(join(shell.directory, outputFile), redirected);
  return lineCount === undefined ? shown : firstLines(shown, Number(lineCount));
}

function firstLines(text: string, count: number): string {
  return `${text.split("\n").slice(0, count).join("\n")}\n`;
}

/** The text of a page, with the output in each transcript replaced by what its commands print. */
export async function withFreshOutput(path: string): Promise<string> {
  const page = readFileSync(path, "utf8");
  const shell: Shell = { directory: mkdtempSync(join(tmpdir(), "network-inspect-docs-")), exitCode: 0 };
  const transcripts: string[] = [];
  try {
    for (const [, block = ""] of page.matchAll(TRANSCRIPT)) {
      let transcript = "";
      for (const [, command = ""] of block.matchAll(COMMAND))
        transcript += `$ ${command}\n${await runCommand(command, shell)}`;
      transcripts.push(`\`\`\`console\n${transcript}\`\`\``);
    }
  } finally {
    rmSync(shell.directory, { recursive: true });
  }
  return page.replace(TRANSCRIPT, () => transcripts.shift() ?? "");
}
