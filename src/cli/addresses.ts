import { cidrOf, parseCIDR } from "../address/cidr.ts";
import { addressesIn, type Occurrence } from "../address/in-text.ts";
import { fromNumber, parseIP } from "../address/ip.ts";
import type { Wanted } from "../queries/ip/types.ts";
import { readUpTo } from "../sources/files/unpack/bytes.ts";
import { getOrMake } from "../util/collections.ts";
import { Problem } from "../util/problem.ts";
import { decodeText } from "../util/syntax.ts";
import { listed, quoted } from "../util/words.ts";
import type { IO } from "./io.ts";
import { notify } from "./messages.ts";

const MAX_INPUT_MB = 32;
const MAX_ADDRESSES = 50_000;
/** The most addresses times contexts. The JSON for more would come close to the longest string that Node allows. */
const MAX_LOOKUPS = 250_000;

const NEARLY_AN_ADDRESS = /^(?:\d+\.\d+\.\d+|[2f][\da-f]{3}:)[\w.:]*$/i;

const HOW_TO_GIVE =
  "Give one such as 10.244.1.5, [fd00::5]:80 or 10.244.1.0/24, or - to read a log from standard input.";

/** Whether the operands are just one address or CIDR, without a port. */
export function isOneBareAddress(operands: readonly string[]): boolean {
  return operands.length === 1 && bareAddress(operands[0] ?? "") !== undefined;
}

/** The distinct addresses that the operands of `ip` name, in their order. The operand `-` stands for standard input. */
export async function wantedAddresses(operands: readonly string[], contextCount: number, io: IO): Promise<Wanted[]> {
  if (operands.length === 0) throw new Problem("ip needs an address", HOW_TO_GIVE);
  const words = operands.filter((operand) => operand !== "-");
  const limit = Math.min(MAX_ADDRESSES, Math.floor(MAX_LOOKUPS / contextCount));
  const sources = [addressesInWords(words, io), operands.includes("-") ? addressesIn(await readStandardInput(io)) : []];

  const found = new Map<string, { readonly first: Occurrence; readonly ports: Set<number | undefined> }>();
  for (const source of sources) {
    for (const occurrence of source) {
      const query = (occurrence.network ?? occurrence.ip).text;
      getOrMake(found, query, () => ({ first: occurrence, ports: new Set() })).ports.add(occurrence.port);
      if (found.size > limit) throw tooManyAddresses(limit, contextCount);
    }
  }
  if (found.size === 0) {
    throw new Problem(
      "standard input holds no IP address",
      "Pipe in plain text, such as lines of a log. Unpack a compressed log first.",
    );
  }
  return [...found].map(([query, { first, ports }]) => ({
    query,
    cidr: first.network ?? cidrOf(first.ip),
    ports: [...ports].filter((port) => port !== undefined),
    isBare: ports.has(undefined),
  }));
}

/** A CIDR that stands alone is a network even if it has host bits, as it is for Kubernetes. */
function bareAddress(word: string): Occurrence | undefined {
  const network = parseCIDR(word);
  const ip = network ? fromNumber(network.family, network.first) : parseIP(word);
  return ip && { ip, network };
}

/** Words are either a list of addresses, in which a mistyped one is refused, or a line that was pasted. */
function addressesInWords(words: readonly string[], io: IO): Occurrence[] {
  const items = words.flatMap((word) => word.split(/,(?=.)/));
  if (items.every(isMeantAsAddress)) return items.flatMap(addressesInWord);
  const line = words.join(" ");
  const found = [...addressesIn(line)];
  if (found.length === 0) throw noAddress(line);
  const mistyped = items.filter((item) => NEARLY_AN_ADDRESS.test(item) && [...addressesIn(item)].length === 0);
  if (mistyped.length > 0) notify(io, `warning: ignored what is no IP address: ${listed(mistyped.map(quoted))}`);
  return found;
}

function isMeantAsAddress(word: string): boolean {
  return bareAddress(word) !== undefined || (/^[\da-f.:/[\]]+$/i.test(word) && /\d\.\d|::/.test(word));
}

function addressesInWord(word: string): Occurrence[] {
  const bare = bareAddress(word);
  if (bare) return [bare];
  const found = [...addressesIn(word)];
  const hasBadLength = /\/\d+$/.test(word);
  const hasBadPort = /:\d+$/.test(word) && found.at(-1)?.port === undefined;
  if (found.length === 0 || hasBadLength || hasBadPort) throw noAddress(word);
  return found;
}

function noAddress(text: string): Problem {
  return new Problem(`${quoted(text)} is no IP address or CIDR`, HOW_TO_GIVE);
}

function tooManyAddresses(limit: number, contextCount: number): Problem {
  const scope = limit < MAX_ADDRESSES ? ` for ${contextCount} contexts` : "";
  return new Problem(
    `the input has more than ${limit.toLocaleString("en")} distinct addresses, which is the limit${scope}`,
    "Pick the lines that matter with grep, or split the input.",
  );
}

async function readStandardInput(io: IO): Promise<string> {
  const input = io.stdin("Paste the text, and end it with Ctrl-D on a line of its own.");
  const bytes = await readUpTo(input, MAX_INPUT_MB * 1e6);
  if (!bytes) {
    throw new Problem(
      `standard input has more than ${MAX_INPUT_MB} MB, which is the limit`,
      "Pick the lines that matter with grep or tail.",
    );
  }
  return decodeText(bytes);
}
