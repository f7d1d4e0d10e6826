/** Turns off the spellings and conversions that yargs has and kubectl lacks. */
export const PARSER_SETTINGS = {
  "boolean-negation": false,
  "camel-case-expansion": false,
  "dot-notation": false,
  "parse-numbers": false,
  "parse-positional-numbers": false,
  "populate--": true,
} as const;

/** yargs gives nothing for an absent flag, a string for one occurrence, and an array for several. */
export function textsOf(parsed: unknown): string[] {
  return [parsed ?? []].flat().map(String);
}
