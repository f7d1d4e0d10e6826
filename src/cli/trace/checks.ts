// Reads a file of checks: on each line FROM, TO and what is expected.
import { createReadStream } from "node:fs";
import { stripVTControlCharacters } from "node:util";
import type { TraceQuestion } from "../../model/trace.ts";
import { readUpTo } from "../../sources/files/unpack/bytes.ts";
import { plainReason } from "../../sources/system-error.ts";
import { Problem } from "../../util/problem.ts";
import { decodeText } from "../../util/syntax.ts";
import { grouped } from "../../util/words.ts";
import type { IO } from "../io.ts";
import { questionOf } from "./operands.ts";

const MAX_FILE_MB = 8;
const MAX_CHECKS = 50_000;
const FORM = "Write each check as FROM TO, and then reaches or blocked.";

export async function readChecks(path: string, io: IO): Promise<TraceQuestion[]> {
  const name = path === "-" ? "standard input" : path;
  const lines = stripVTControlCharacters(await textOf(path, name, io)).split(/\r\n?|\n/);
  const checks = lines
    .map((text, index) => ({
      words: text
        .replace(/(^|\s)#.*/s, "")
        .trim()
        .split(/\s+/),
      line: index + 1,
    }))
    .filter(({ words }) => words[0] !== "");
  if (checks.length === 0) throw new Problem(`${name} holds no check`, FORM);
  if (checks.length > MAX_CHECKS) {
    throw new Problem(`${name} has more than ${grouped(MAX_CHECKS)} checks, which is the limit`, "Split the file.");
  }
  return checks.map(({ words, line }) => {
    try {
      return { ...checkOf(words), line };
    } catch (error) {
      throw error instanceof Problem ? new Problem(`${name}, line ${line}: ${error.message}`, error.nextStep) : error;
    }
  });
}

function checkOf([from = "", to, written = "reaches", ...rest]: readonly string[]): TraceQuestion {
  if (to === undefined) throw new Problem("it has only one word", FORM);
  const expected = written.toLowerCase();
  if (expected !== "reaches" && expected !== "blocked") throw new Problem("its third word is no outcome", FORM);
  if (rest.length > 0) throw new Problem("it has more than three words", `${FORM} Start a comment with #.`);
  return { ...questionOf(from, to), expected };
}

async function textOf(path: string, name: string, io: IO): Promise<string> {
  const input = path === "-" ? io.stdin("Type the checks, and end them with Ctrl-D.") : createReadStream(path);
  const bytes = await readUpTo(input, MAX_FILE_MB * 1e6).catch((error: unknown) => {
    throw error instanceof Problem
      ? error
      : new Problem(`cannot read ${name}: ${plainReason(error)}`, "Check the path.");
  });
  if (!bytes) throw new Problem(`${name} has more than ${MAX_FILE_MB} MB, which is the limit`, "Split the file.");
  return decodeText(bytes);
}
