const REDACTIONS = [
  // troubleshoot.sh, and must-gather-clean's two ways.
  /\*\*\*HIDDEN\*\*\*|x-ipv[46]-\d+-x|xxxx:xxxx/,
  // Insights and people put a mask over some or all of an IPv4 address, or a word in its place.
  /(?:^|[^\w.*-])(?=[\d.]{0,14}[x*])[\dx*]{1,3}(?:\.[\dx*]{1,3}){3}(?![\w.*-])/,
  /redacted/,
];
const REDACTION = new RegExp(REDACTIONS.map(({ source }) => source).join("|"), "i");

export function isRedacted(text: string | undefined): boolean {
  return text !== undefined && REDACTION.test(text);
}
