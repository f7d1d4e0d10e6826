import { getSystemErrorMap } from "node:util";
import { codeOf, messageOf } from "../util/problem.ts";
import { SyntaxFault } from "../util/syntax.ts";

/** "no such file or directory" rather than Node's "ENOENT: …, open '…'". */
export function plainReason(error: unknown): string {
  const code = codeOf(error);
  return [...getSystemErrorMap().values()].find(([name]) => name === code)?.[1] ?? messageOf(error);
}

/** Why a file could not be read or parsed, as a clause. */
export function whyUnusable(error: unknown): string {
  return error instanceof SyntaxFault ? `it is ${error.message}` : plainReason(error);
}
