import { readFileSync } from "node:fs";
import { Readable } from "node:stream";
import { split } from "shlex";
import { run } from "../src/cli/run.ts";

const COMMAND = /^\$ kubectl network-inspect ((?:.*\\\n)*.*)\n[^]*?^```$/gm;

/** A page with the output of each `$ kubectl network-inspect` command run anew, on the example that it links to. */
export async function withFreshOutput(path: string): Promise<string> {
  const page = readFileSync(path, "utf8");
  const example = /\]\((?:\.\.\/)+(examples\/[\w-]+\.json)\)/.exec(page)?.[1] ?? "";
  const transcripts: string[] = [];
  for (const [, words = ""] of page.matchAll(COMMAND)) {
    let printed = "";
    const output = { columns: 80, hasColor: false, write: (text: string) => void (printed += text) };
    const argv = [...split(words.replaceAll("\\\n", " ")), "-f", example];
    if (
      (await run(argv, {
        stdin: () => Readable.from([]),
        stdout: output,
        stderr: output,
        env: {},
        sleep: () => Promise.resolve(),
      })) === 2
    )
      throw new Error(printed);
    transcripts.push(`$ kubectl network-inspect ${words}\n${printed}\`\`\``);
  }
  return page.replace(COMMAND, () => transcripts.shift() ?? "");
}
