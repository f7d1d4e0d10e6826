// Recognises the pods of ingress-nginx and Traefik, and reads the flags that change how they route.
import { splitShellScript } from "../command-line.ts";
import { lenient } from "../shapes/modifiers.ts";
import { requiredText, text } from "../shapes/scalars.ts";
import { tryParse } from "../shapes/shape.ts";
import { type Labels, list, object } from "../shapes/structures.ts";
import { rememberingLast } from "../shared-values.ts";
import type { Configured } from "./pod-port-settings.ts";
import { savedTable, withTable } from "./pod-saved-variable.ts";

const PROGRAMS = {
  "ingress-nginx": {
    image: /(^|\/)(ingress-nginx\/controller(-chroot)?|nginx-ingress-controller)([:@]|$)/,
    flags:
      /^(controller-class|ingress-class|ingress-class-by-name|watch-ingress-without-class|watch-namespace(-selector)?|default-backend-service|disable-svc-external-name|https?-port)$/,
  },
  traefik: {
    image: /(^|[/-])traefik([:@]|$)/,
    flags:
      /^(configfile|providers\.(\w+|file\.\w+|kubernetesingress\.(ingressclass|namespaces|labelselector|allowemptyservices|allowexternalnameservices|strictprefixmatching|nativelbbydefault))|entrypoints\.[\w-]+\.(address|asdefault|http\.(tls|middlewares|redirections\.entrypoint\.to)))$/,
  },
};

export type ProxyName = keyof typeof PROGRAMS;
const NAMES = Object.keys(PROGRAMS) as ProxyName[];

export interface ProxyProgram {
  readonly name: ProxyName;
  /** The flags in use, in lower case and without their dashes. Of one that is a list, spaces part the items. */
  readonly flags: Labels;
}

/** Stands for a value that is not shown, such as that of a variable. */
export const UNSEEN_VALUE = "?";
const PLAIN_VALUE = /^[\w.:/@[\] -]{0,253}$/;
/** Of these, it only matters that they are set. */
const ONLY_PRESENCE = /^(configfile|providers\.file\..*|.*selector|.*middlewares)$/;
const SAVED_VARIABLE = "NETWORK_INSPECT_PROXY";

const commandLine = object({
  image: lenient(text),
  command: lenient(list(requiredText)),
  args: lenient(list(requiredText)),
});

/** Takes the containers, and the label that charts give their pods. */
export const proxyProgramOf = rememberingLast(programIn);

function programIn(
  containers: readonly Configured[],
  [label]: readonly (string | undefined)[],
): ProxyProgram | undefined {
  const saved = savedTable(containers, SAVED_VARIABLE);
  if (saved) return savedProgram(saved);
  for (const container of containers) {
    const image = "image" in container && typeof container.image === "string" ? container.image : "";
    const byImage = NAMES.find((each) => PROGRAMS[each].image.test(image));
    if (!byImage && label !== "traefik" && label !== "ingress-nginx") continue;
    const { command = [], args = [] } = tryParse(commandLine, container) ?? {};
    const words = [...command, ...args].flatMap(splitShellScript);
    // A mirror can give the image any name. The chart's other pods, such as its Jobs, have other flags.
    const name = byImage ?? nameByFlags(words);
    if (name) return { name, flags: flagsInUse(name, flagsIn(words)) };
  }
  return undefined;
}

function nameByFlags(words: readonly string[]): ProxyName | undefined {
  if (words.includes("/nginx-ingress-controller")) return "ingress-nginx";
  return words.some((word) => word.startsWith("--providers.")) ? "traefik" : undefined;
}

function flagsIn(words: readonly string[]): [string, string][] {
  return words.flatMap((word, index): [string, string][] => {
    const [, flag, value] = /^--?([\w.-]+)(?:=(.*))?$/s.exec(word) ?? [];
    const next = words[index + 1];
    return flag === undefined
      ? []
      : [[flag.toLowerCase(), value ?? (next?.startsWith("-") ? undefined : next) ?? "true"]];
  });
}

function flagsInUse(name: ProxyName, all: readonly (readonly string[])[]): Labels {
  const flags: Record<string, string> = {};
  for (const [flag = "", written = ""] of all) {
    // Any setting of one of Traefik's providers turns that provider on.
    const provider = name === "traefik" ? /^providers\.\w+(?=\.)/.exec(flag)?.[0] : undefined;
    if (provider !== undefined) flags[provider] ??= "true";
    if (!PROGRAMS[name].flags.test(flag)) continue;
    const value = written.replaceAll(",", " ");
    flags[flag] = value === "" || (PLAIN_VALUE.test(value) && !ONLY_PRESENCE.test(flag)) ? value : UNSEEN_VALUE;
  }
  return flags;
}

/** Saves the program in place of the image and the flags that showed it. */
export function withProxyProgram(savedPod: Record<string, unknown>, program?: ProxyProgram): Record<string, unknown> {
  if (!program) return savedPod;
  const flags = Object.entries(program.flags).map(([flag, value = ""]) => [flag, value]);
  return withTable(savedPod, SAVED_VARIABLE, [[program.name], ...flags]);
}

function savedProgram([first, ...flags]: readonly (readonly string[])[]): ProxyProgram | undefined {
  const name = NAMES.find((each) => each === first?.[0]);
  return name && { name, flags: flagsInUse(name, flags) };
}
