import { parseIP, texts } from "../../../address/ip.ts";
import { flagValues } from "../../../resources/command-line.ts";
import type { CLOUD_PROVIDERS, FLAG_SOURCES } from "../../../resources/kubelet/answer.ts";

/** The `flags` of a KubeletAnswer, before it is decoded. */
export interface KeptFlags {
  readonly readFrom: (typeof FLAG_SOURCES)[number];
  readonly nodeIP: readonly string[];
  readonly hasIgnoredNodeIP?: true;
  readonly cloudProvider: (typeof CLOUD_PROVIDERS)[number];
  readonly otherNode?: string;
}

const NODE_NAME = /^[a-z\d][a-z\d.-]{0,252}$/;

/** Undefined if the line is that of a program such as k3s, which has a kubelet built in and sets its flags itself. */
export function flagsInCommandLine(commandLine: string, nodeName: string): KeptFlags | undefined {
  const [program = "", ...words] = commandLine.split("\0");
  const fileName = program.split(/[/\\]/).at(-1) ?? "";
  // hyperkube takes the name of the component as its first word.
  if (!/kubelet/i.test(fileName) && words[0] !== "kubelet") return undefined;
  // The kubelet takes an underscore for a dash, and the last of several values.
  const valueOf = (name: string): string => flagValues(words, `--${name}`, `--${name.replace("-", "_")}`).at(-1) ?? "";
  return keep("command line", valueOf, nodeName);
}

/** Undefined if the page has no line for `node-ip`, as its format may change in any release. */
export function flagsInFlagz(page: string, nodeName: string): KeptFlags | undefined {
  // Each kubelet picks one of these separators at random.
  const lineOf = (name: string): RegExpExecArray | null => new RegExp(`^${name}(?:: |[:= ])(.*)$`, "m").exec(page);
  if (!lineOf("node-ip")) return undefined;
  return keep("/flagz", (name) => lineOf(name)?.[1] ?? "", nodeName);
}

/**
 * A flag that has swallowed the next word must not carry a secret along. So the only text that is kept, apart from IPs,
 * is a --hostname-override in the form of a node's name.
 */
function keep(readFrom: KeptFlags["readFrom"], valueOf: (name: string) => string, nodeName: string): KeptFlags {
  const pieces = valueOf("node-ip")
    .split(",")
    .map((piece) => piece.trim())
    .filter(Boolean);
  const ips = pieces.flatMap((piece) => parseIP(piece) ?? []);
  const cloudProvider = kindOfProvider(valueOf("cloud-provider"));
  const ownName = valueOf("hostname-override").trim().toLowerCase();
  // An in-tree provider names the node itself, whatever the flag says.
  const isOfOtherNode = cloudProvider !== "in-tree" && NODE_NAME.test(ownName) && ownName !== nodeName;
  return {
    readFrom,
    nodeIP: texts(ips),
    ...(ips.length < pieces.length && { hasIgnoredNodeIP: true }),
    cloudProvider,
    ...(isOfOtherNode && { otherNode: ownName }),
  };
}

function kindOfProvider(name: string): KeptFlags["cloudProvider"] {
  if (name === "") return "none";
  return name === "external" ? "external" : "in-tree";
}
