import * as v from "valibot";
import type { Component } from "../../model/objects.ts";
import { flagValues } from "./command-line.ts";
import { checked, list, part, text } from "./fields.ts";
import type { RawMetadata } from "./metadata.ts";

/** The flags that rules use. The rest of a command line can hold credentials, and is never kept. */
const FLAGS_IN_USE = new Map([
  ["kube-apiserver", ["service-cluster-ip-range"]],
  [
    "kube-controller-manager",
    ["service-cluster-ip-range", "cluster-cidr", "allocate-node-cidrs", "cidr-allocator-type"],
  ],
  ["kube-proxy", ["proxy-mode"]],
]);

const schema = part({
  spec: part({
    containers: list(part({ name: text, image: text, command: list(v.string()), args: list(v.string()) })),
  }),
});

export function decodeComponent(rawPod: unknown, { namespace, labels }: RawMetadata): Component | undefined {
  if (namespace !== "kube-system") return undefined;
  const name = [labels.component, labels["k8s-app"]].find((label) => FLAGS_IN_USE.has(label ?? ""));
  if (name === undefined) return undefined;
  const { containers } = checked(schema, rawPod).spec;
  const container = containers.find((candidate) => candidate.name === name) ?? containers[0];
  // Some installers wrap the whole command line in `sh -c`.
  const words = [...(container?.command ?? []), ...(container?.args ?? [])].flatMap(splitShellScript);
  const flags = FLAGS_IN_USE.get(name)?.map((flag) => [flag, lastValue(words, `--${flag}`)] as const);
  const imageTag = /:([^:/]+)$/.exec(container?.image?.split("@")[0] ?? "")?.[1];
  return { name, imageTag, flags: Object.fromEntries(flags ?? []) };
}

/** A switch stands for itself, and takes no next word. */
function lastValue(words: readonly string[], flag: string): string | undefined {
  const value = flagValues([...words, "--"], flag).at(-1);
  return value?.startsWith("-") ? "true" : value;
}

function splitShellScript(word: string): string[] {
  return /\s--/.test(word) ? word.replace(/["'\\]/g, "").split(/[\s;&|]+/) : [word];
}
