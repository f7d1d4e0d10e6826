/** Something that stops the run and that the user can put right. */
export class Problem extends Error {
  readonly nextStep: string;

  /** `what` is a lowercase clause that names the thing; `nextStep` is a sentence. */
  constructor(what: string, nextStep: string) {
    super(what);
    this.nextStep = nextStep;
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The code of a system error, such as `ENOENT`. */
export function codeOf(error: unknown): string | undefined {
  return error instanceof Error && "code" in error && typeof error.code === "string" ? error.code : undefined;
}

/** Words for a next step. They name a command and not a page, because an installation by krew has no manual. */
export const THE_ROLE = 'the role that "kubectl network-inspect rules --role" prints';
