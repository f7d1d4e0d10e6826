// CoreDNS's rewrite plugin, as far as it changes the name in a question.
import { type Directive, HIDDEN } from "../../resources/core/corefile.ts";
import { canonicalName } from "./names.ts";

const MATCH_TYPES = ["exact", "prefix", "suffix", "substring", "regex"];
const MAX_REPEATS = 3;

/**
 * Undefined for a pattern that Go reads in another way, or that could keep JavaScript busy for long. Go's matcher takes
 * linear time, so a Corefile can hold such a pattern without harm to CoreDNS.
 */
export function safePattern(source: string): RegExp | undefined {
  const operators = source.replace(/\\.|\[[^\]]*\]/g, "x").replaceAll("(?:", "(");
  const mayBeSlow = /\)[*+{]/.test(operators) || (operators.match(/[*+{]/g)?.length ?? 0) > MAX_REPEATS;
  const hasManyBranches = (operators.match(/[?|]/g)?.length ?? 0) > 2 * MAX_REPEATS;
  if (source === HIDDEN || mayBeSlow || hasManyBranches || /\[:|\\[AzpPQ]/.test(source)) return undefined;
  try {
    return new RegExp(source);
  } catch {
    return undefined;
  }
}

/** The name that the later plugins see. Undefined if a rule that could apply cannot be replayed. */
export function rewritten(name: string, rules: readonly Directive[]): string | undefined {
  let current = name;
  for (const { args } of rules) {
    const [field, ...words] = args[0] === "stop" || args[0] === "continue" ? args.slice(1) : args;
    if (field === "type" && /^(A|AAAA)$/i.test(words[0] ?? "")) return undefined;
    if (field !== "name") continue;
    const [type, from = HIDDEN, to = HIDDEN, ...rest] = MATCH_TYPES.includes(words[0] ?? "")
      ? words
      : ["exact", ...words];
    const result = from === HIDDEN ? undefined : applied(`${current}.`, type, from, to);
    if (result === false) continue;
    // Only an exact rule puts the asked name back into the answer by itself, and some clients refuse any other.
    if (result === undefined || to === HIDDEN || (type !== "exact" && !rest.includes("answer"))) return undefined;
    current = canonicalName(result);
    if (args[0] !== "continue") break;
  }
  return current;
}

/** False if the rule does not match. The name has its last dot here, as it has in CoreDNS. */
function applied(name: string, type: string | undefined, from: string, to: string): string | false | undefined {
  const part = from.toLowerCase();
  const ending = `${canonicalName(from)}.`;
  switch (type) {
    case "prefix":
      return name.startsWith(part) && to + name.slice(part.length);
    case "suffix":
      return name.endsWith(ending) && name.slice(0, -ending.length) + to;
    case "substring":
      return name.includes(part) && name.split(part).join(to);
    case "regex": {
      const groups = safePattern(from)?.exec(name);
      if (groups === null) return false;
      return groups && to.replace(/\{(\d+)\}/g, (_, index: string) => groups[Number(index)] ?? "");
    }
    default:
      return name === ending && to;
  }
}
