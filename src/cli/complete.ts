import { unique } from "../util/collections.ts";
import { KINDS } from "../model/kinds.ts";
import type { InspectedKind } from "../model/objects.ts";
import { Problem } from "../util/problem.ts";
import { printable } from "../output/terminal/text.ts";
import { RULES } from "../rules/index.ts";
import { loadKubeconfig } from "../sources/kubeconfig/merge.ts";
import { type Command, COMMANDS, commandNamed, kindNamed } from "./commands.ts";
import {
  FAIL_LEVELS,
  FLAG_NAMES,
  flagInfo,
  type FlagName,
  OUTPUT_FORMATS,
  POD_CIDR_USES,
  REPORT_FORMATS,
  SNAPSHOT_FORMATS,
} from "./flags.ts";
import type { IO } from "./io.ts";
import { type GivenFlags, readWords } from "./parse.ts";
import { withSource } from "./source.ts";
import { anyText, flagValue, namespaceName, onOff } from "./values.ts";

/** The first argument with which the completer calls the plugin. */
export const COMPLETE = "__complete";

/** kubectl's closing line: whether the shell should offer file names. */
const [OFFER_FILES, NO_FILES] = [":0", ":4"];
/** Someone is waiting at a prompt. */
const TIMEOUT = "3s";
/** Stands in for the word being completed, to see whether a flag takes it. No argument can contain it. */
const CURSOR = "\0";

type Candidate = readonly [word: string, description?: string];

/** Answers kubectl's completion request. The last word is the one being completed. */
export async function complete(words: readonly string[], io: IO): Promise<void> {
  const current = words.at(-1) ?? "";
  // The shell itself keeps the `--flag=` in front of a value.
  const [, attachedFlag = "", prefix = current] = /^(-[^=]+=)(.*)$/s.exec(current) ?? [];
  let found: readonly Candidate[] | "files" = [];
  try {
    found = await candidates([...words.slice(0, -1), attachedFlag + CURSOR], prefix, io);
  } catch (error) {
    // A message would land in the middle of the command line.
    if (!(error instanceof Problem)) throw error;
  }
  const matching =
    found === "files" ? [] : found.filter(([word]) => word.startsWith(prefix) && word === printable(word));
  const lines = [...matching.map((candidate) => candidate.join("\t")), found === "files" ? OFFER_FILES : NO_FILES];
  io.stdout.write(`${lines.join("\n")}\n`);
}

async function candidates(words: readonly string[], prefix: string, io: IO): Promise<readonly Candidate[] | "files"> {
  const { positionals, flags, unknownFlag } = readWords(words);
  if (unknownFlag !== undefined) return [];
  const [name, ...operands] = positionals.filter((word) => word !== CURSOR);
  const command = name === undefined ? undefined : commandNamed(name);

  const flag = FLAG_NAMES.find((candidate) => flags[candidate]?.includes(CURSOR));
  if (flag) return flagValueCandidates(flag, prefix, command, { flags: { ...flags, [flag]: [] } }, io);
  if (prefix.startsWith("-")) {
    const described = (command?.flags ?? FLAG_NAMES).map((each): Candidate => [`--${each}`, flagInfo(each).describe]);
    return [...described, ["--help", "Show help"]];
  }
  if (name === undefined || (name === "help" && operands.length === 0))
    return COMMANDS.map((each) => [each.name, each.summary]);
  if (!command || operands.length >= command.maxOperands) return [];
  if (command.name === "rules") return ruleCandidates();
  if (command.name === "preflight") return "files";
  if (command.name === "explain") return subjectCandidates(operands, prefix, { flags }, io);
  const [kind] = command.kinds ?? [];
  // A name would be refused beside these flags.
  if (!kind || flags.selector || (KINDS[kind].isNamespaced && flagValue({ flags }, "all-namespaces", onOff))) return [];
  const lead = typeLead(prefix);
  if (lead && kindNamed(lead.slice(0, -1)) !== kind) return [];
  const given = operands.map((operand) => operand.slice(typeLead(operand).length));
  return plain((await names(kind, { flags }, io)).filter((each) => !given.includes(each)).map((each) => lead + each));
}

/** The `pod/` of `pod/web`. */
function typeLead(word: string): string {
  return word.slice(0, word.indexOf("/") + 1);
}

/** For both `explain pod NAME` and `explain pod/NAME`. */
async function subjectCandidates(
  [type]: readonly string[],
  prefix: string,
  typed: GivenFlags,
  io: IO,
): Promise<Candidate[]> {
  const lead = typeLead(prefix);
  if (type === undefined && !lead) return plain(["pod", "node", "service"]);
  const kind = kindNamed(type ?? lead.slice(0, -1));
  return kind ? plain((await names(kind, typed, io)).map((name) => lead + name)) : [];
}

async function flagValueCandidates(
  flag: FlagName,
  prefix: string,
  command: Command | undefined,
  typed: GivenFlags,
  io: IO,
): Promise<readonly Candidate[] | "files"> {
  switch (flag) {
    case "filename":
    case "kubeconfig":
    case "baseline":
    case "certificate-authority":
    case "client-certificate":
    case "client-key":
      return "files";
    case "output":
      return plain(command?.kinds ? REPORT_FORMATS : command?.name === "snapshot" ? SNAPSHOT_FORMATS : OUTPUT_FORMATS);
    case "rule":
    case "skip-rule": {
      const earlier = prefix.split(",").slice(0, -1);
      return ruleCandidates(command?.kinds)
        .filter(([id]) => !earlier.includes(id))
        .map(([id, summary]) => [[...earlier, id].join(), summary]);
    }
    case "pod-cidrs":
      return plain(POD_CIDR_USES);
    case "fail-on":
      return plain(FAIL_LEVELS);
    case "namespace":
      return plain(await names("Namespace", typed, io));
    case "context":
    case "cluster":
    case "user":
      return plain([...loadKubeconfig(flagValue(typed, "kubeconfig", anyText), io.env)[`${flag}s`].keys()]);
    default:
      return [];
  }
}

function ruleCandidates(kinds?: readonly InspectedKind[]): Candidate[] {
  return RULES.filter(({ kind }) => kinds?.includes(kind) ?? true).map(({ id, summary }) => [id, summary]);
}

function plain(words: readonly string[]): Candidate[] {
  return words.map((word) => [word]);
}

/** From the cluster or the files that the rest of the command line points to. */
async function names(kind: InspectedKind | "Namespace", typed: GivenFlags, io: IO): Promise<string[]> {
  if (typed.flags.filename?.includes("-")) return [];
  const flags = { "request-timeout": [TIMEOUT], ...typed.flags };
  return withSource({ flags }, io, async (source) => {
    const isNamespaced = kind !== "Namespace" && KINDS[kind].isNamespaced;
    const namespace = isNamespaced ? (flagValue(typed, "namespace", namespaceName) ?? source.namespace) : undefined;
    return unique(await source.names(kind, namespace));
  });
}
