/** What troubleshoot.sh and must-gather-clean put in place of the values that they mask. */
const REDACTION = /\*\*\*HIDDEN\*\*\*|x-ipv[46]-\d+-x|xxx\.xxx\.xxx|xxxx:xxxx/;

export function isRedacted(text: string | undefined): boolean {
  return text !== undefined && REDACTION.test(text);
}
