// Reads one rule as nft prints it.
import { groupBy } from "../../../../util/collections.ts";
import { actionOfTarget } from "./iptables-rule.ts";
import { Cursor, type Selection, type Sets, takeComparison, takeElements, takeSelection } from "./nft-match.ts";
import { hasLimit, printed, type Token, unquoted, verdictOf } from "./nft-tokens.ts";
import {
  ALL_BITS,
  asQuote,
  inverted,
  is,
  malformed,
  NO_TRACKING,
  notUnderstood,
  parseBits,
  type ParsedChange,
  type ParsedMatch,
  type ParsedRule,
  sourceTranslation,
  type Verdict,
} from "./parsed.ts";

const TRANSLATIONS = ["dnat", "snat", "masquerade", "redirect"];
/** These take the packet to a local socket or to another interface. */
const DIVERSIONS = ["tproxy", "fwd"];
/** These leave the verdict to a program, or to a handshake. */
const OPEN_VERDICTS = ["queue", "synproxy"];
/** What is not understood is taken to last until one of these. */
const STATEMENTS = new Set([
  ...["accept", "drop", "reject", "return", "continue", "jump", "goto", "vmap", "counter", "log", "limit", "notrack"],
  ...TRANSLATIONS,
  ...DIVERSIONS,
  ...OPEN_VERDICTS,
]);
/** To set one of these changes what later rules see, in a way that is not followed. */
const REWRITTEN_FIELDS = ["source", "destination", "sourcePort", "port", "protocol", "tcpFlags", "packetType"];

const ANY_MARKS: readonly ParsedChange[] = [
  { of: "mark", blur: ALL_BITS },
  { of: "ctMark", blur: ALL_BITS },
];
/** What the targets of iptables may change, as nft does not show their options. */
const FOREIGN_CHANGES = new Map<string, readonly ParsedChange[]>([
  ["MARK", ANY_MARKS],
  ["CONNMARK", ANY_MARKS],
  ["CT", [{ of: "untracked", blur: 1 }]],
]);

/** A verdict map gives a rule for each of its verdicts. */
export function parseNFTRule(written: readonly Token[], sets: Sets): ParsedRule[] {
  const cursor = new Cursor(withoutPrivateParts(written));
  const text = asQuote(cursor.tokens.map(printed).join(" "));
  const matches: ParsedMatch[] = [];
  const changes: ParsedChange[] = [];
  const ruleWith = (verdict: Verdict, ...more: readonly ParsedMatch[]): ParsedRule => ({
    text,
    matches: [...matches, ...more],
    changes,
    ...verdict,
  });

  while (!cursor.isAtEnd) {
    const start = cursor.position;
    const word = cursor.peek();
    const verdict = verdictOf(word, cursor.tokens[start + 1]);
    if (verdict) return [ruleWith(verdict)];
    if (word === "reject") return [ruleWith({ action: "reject" }, ...impliedByReject(cursor.peek(2)))];
    if (TRANSLATIONS.includes(word)) return [ruleWith(translationAt(cursor))];
    if (DIVERSIONS.includes(word)) return [ruleWith({ action: "redirect" })];
    if (OPEN_VERDICTS.includes(word)) return [ruleWith({ action: "unknown" })];
    const target = foreignTarget(cursor);
    if (target !== undefined) {
      changes.push(...(FOREIGN_CHANGES.get(target) ?? []));
      return [ruleWith({ action: FOREIGN_CHANGES.has(target) ? "continue" : actionOfTarget(target) })];
    }
    if (cursor.takeIf("counter", "log") ?? takeSetUpdate(cursor)) continue;
    if (cursor.takeIf("notrack")) {
      changes.push(NO_TRACKING);
      continue;
    }

    const selection = takeSelection(cursor);
    const found = [...(selection?.implied ?? [])];
    if (selection && cursor.takeIf("set")) {
      const [field = "other"] = selection.fields;
      if (REWRITTEN_FIELDS.includes(field)) return [ruleWith({ action: "unknown" }, ...found)];
      if (field === "mark" || field === "ctMark") changes.push(takeChange(cursor, field));
      else cursor.take();
    } else if (!selection || /^(map|\||\^|<<|>>|offset|or|xor)$/.test(cursor.peek())) {
      skipUnknown(cursor);
      const skipped = cursor.textSince(start);
      // A mark may be set further on in what was skipped.
      if (skipped.includes("mark set")) changes.push(...ANY_MARKS);
      if (cursor.peek() === "vmap") return [ruleWith({ action: "unknown" }, ...found)];
      found.push(notUnderstood(skipped));
    } else if (cursor.takeIf("vmap")) {
      const branches = takeBranches(cursor, selection, start, sets);
      if (!branches || changes.length > 0) return [ruleWith({ action: "unknown" }, ...found)];
      return branches.map(([ending, match]) => ruleWith(ending, ...found, match));
    } else found.push(takeComparison(cursor, selection, start, sets));
    // A rule tests first and changes afterwards, so a test that follows a change cannot be expressed.
    const followsChange = changes.length > 0 && found.length > 0;
    matches.push(...(followsChange ? [notUnderstood(cursor.textSince(start))] : found));
  }
  return [ruleWith({ action: "continue" })];
}

/** A new source ends its chain as an accept does. */
function translationAt({ tokens, position }: Cursor): Verdict {
  const [kind, ...words] = tokens.slice(position).map(printed);
  if (kind === "dnat" || kind === "redirect") return { action: "redirect" };
  return sourceTranslation(words[words.indexOf("to") + 1] ?? "");
}

/** The options that follow a statement, each with a value. They count something, or are free text. */
const DROPPED_OPTIONS = new Map([
  ["counter", ["packets", "bytes", "name"]],
  ["log", ["prefix", "level", "group", "snaplen", "queue-threshold", "flags"]],
]);

function withoutPrivateParts(tokens: readonly Token[]): Token[] {
  const cursor = new Cursor(tokens);
  const kept: Token[] = [];
  while (!cursor.isAtEnd) {
    const word = cursor.peek();
    // This is how nft shows a comment that iptables has written.
    if (word === "xt" && /^"?comment"?$/.test(cursor.peek(2))) cursor.position += 3;
    else if (word === "used") cursor.position += /bytes$/.test(cursor.peek(2)) ? 3 : 2;
    else kept.push(withoutCounters(cursor.take()));
    while (cursor.takeIf(...(DROPPED_OPTIONS.get(word) ?? []))) {
      // Only the flags of `log` can have two words, as in `flags tcp sequence`.
      if (/^(tcp|ip)$/.test(printed(cursor.take()))) cursor.take();
    }
    if (/^@\w+,\d+,\d+$/.test(word)) kept.push(...takeHiddenPayload(cursor));
  }
  return kept;
}

function withoutCounters(token: Token): Token {
  if (typeof token === "string") return token;
  const isCount = (index: number): boolean => /^(packets|bytes)$/.test(token[index] ?? "");
  return token.filter((_, index) => !isCount(index) && !(isCount(index - 1) && /^\d/.test(token[index] ?? "")));
}

/** The bytes that a rule looks for can be a secret, such as a knock. */
function takeHiddenPayload(cursor: Cursor): Token[] {
  if (cursor.takeIf("&")) cursor.take();
  const operator = cursor.takeIf("==", "!=", "<", "<=", ">", ">=", "set");
  if (cursor.isAtEnd || cursor.peek() === "." || cursor.peek() === "vmap") return [];
  cursor.take();
  return operator ? [operator, "..."] : ["..."];
}

/** The name of a target of iptables that nft cannot translate, if one comes next. */
function foreignTarget(cursor: Cursor): string | undefined {
  if (cursor.peek() === "xt" && cursor.peek(1) === "target") return unquoted(cursor.peek(2));
  // An older nft prints a `#` before each such match or target, and only targets have upper-case names.
  return cursor.peek() === "#" ? /^(?:xt_)?([A-Z]{2,})/.exec(cursor.peek(1))?.[1] : undefined;
}

/** Adding to a set holds no packet up, unless the element has a limit. */
function takeSetUpdate(cursor: Cursor): boolean {
  const element = cursor.tokens[cursor.position + 2];
  const isUpdate = /^(add|update)$/.test(cursor.peek()) && typeof element === "object" && !hasLimit(element);
  if (isUpdate) cursor.position += 3;
  return isUpdate;
}

function skipUnknown(cursor: Cursor): void {
  const first = cursor.take();
  if (first === "limit" && cursor.takeIf("rate")) {
    while (/^(over|burst|packets|\d.*|[km]?bytes.*)$/.test(cursor.peek())) cursor.take();
  } else if (first === "xt") cursor.position += 2;
  else if (first === "vmap") throw malformed();
  else while (!cursor.isAtEnd && !STATEMENTS.has(cursor.peek()) && foreignTarget(cursor) === undefined) cursor.take();
}

/** An answer of one family or protocol limits the rule to that. */
function impliedByReject(answer: string): ParsedMatch[] {
  if (answer === "icmp" || answer === "icmpv6") return [is("family", [answer === "icmp" ? "ipv4" : "ipv6"])];
  return answer === "tcp" ? [is("protocol", ["tcp"])] : [];
}

/** Reads the new value of a mark: a number, or a mark with some bits cleared, set or flipped. */
function takeChange(cursor: Cursor, of: "mark" | "ctMark"): ParsedChange {
  const constant = parseBits(cursor.peek());
  if (constant !== undefined) {
    cursor.take();
    return { of, flip: constant };
  }
  const source = takeSelection(cursor);
  const [from] = source?.fields ?? [];
  let kept = source?.mask === undefined ? ALL_BITS : parseBits(source.mask);
  let flip = 0;
  while (kept !== undefined && /^(\||or|\^|xor)$/.test(cursor.peek())) {
    const isOr = /^(\||or)$/.test(printed(cursor.take()));
    const bits = parseBits(printed(cursor.take()));
    if (bits === undefined) kept = undefined;
    else if (isOr) [kept, flip] = [(kept & inverted(bits)) >>> 0, (flip | bits) >>> 0];
    else flip = (flip ^ bits) >>> 0;
  }
  const isMark = from === "mark" || from === "ctMark";
  if (isMark && kept !== undefined && !/^(map|\.|&|<<|>>)$/.test(cursor.peek()))
    return from === of ? { of, keep: kept, flip } : { of, copy: kept, flip };
  if (!cursor.isAtEnd && !STATEMENTS.has(cursor.peek())) skipUnknown(cursor);
  return { of, blur: ALL_BITS };
}

/** Each verdict of a map, with the match for its keys. It gives nothing if the map is not known. */
function takeBranches(
  cursor: Cursor,
  { fields, mask }: Selection,
  start: number,
  sets: Sets,
): [Verdict, ParsedMatch][] | undefined {
  const selected = cursor.textSince(start);
  const elements = takeElements(cursor, sets);
  if (!elements) return undefined;
  const text = fields.includes("other") ? asQuote(selected) : undefined;
  const keys = elements.map(({ key }) => key).filter((key) => key !== "*");
  const alike = groupBy(elements, ({ key, verdict }) => (key === "*" ? key : JSON.stringify(verdict)));
  return alike.map((group) => {
    const [{ key, verdict }] = group;
    if (!verdict) throw malformed();
    const values = key === "*" ? keys : group.map((element) => element.key);
    return [verdict, { fields, values, mask, isNegated: key === "*", text }];
  });
}
