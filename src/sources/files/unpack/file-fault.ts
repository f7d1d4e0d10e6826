import { ShapeError } from "../../../resources/shapes/shape.ts";
import { Problem } from "../../../util/problem.ts";
import { SyntaxFault } from "../../../util/syntax.ts";
import { plainReason } from "../../system-error.ts";

/** What to tell the user to do about a file that cannot be read, or cannot be used. */
export type Advice = Readonly<Record<"unreadable" | "unusable", string>>;

/** An error that names its file. `withAdvice` adds the next step. */
class FileFault extends Error {
  readonly sort: keyof Advice;

  constructor(sort: keyof Advice, message: string) {
    super(message);
    this.sort = sort;
  }
}

/** An error that already names a file is returned as it is, so the innermost name wins. */
export function withFileName(name: string, error: unknown): Error {
  if (error instanceof SyntaxFault) return new FileFault("unusable", `${name} is ${error.message}`);
  if (error instanceof ShapeError) return new FileFault("unusable", `cannot use ${name}: ${error.message}`);
  const isSystemError = error instanceof Error && "syscall" in error;
  return isSystemError ? new FileFault("unreadable", `cannot read ${name}: ${plainReason(error)}`) : (error as Error);
}

export function withAdvice(name: string, error: unknown, advice: Advice): Error {
  const fault = withFileName(name, error);
  return fault instanceof FileFault ? new Problem(fault.message, advice[fault.sort]) : fault;
}
