import { indexBy } from "../util/collections.ts";
import type { Overrides } from "../sources/kubeconfig/target.ts";
import type { FlagName } from "./flags.ts";
import type { GivenFlags } from "./parse.ts";
import { anyText, flagValue, flagValues, keyValue, onOff } from "./values.ts";

export function connectionOverrides(given: GivenFlags): Overrides {
  const text = (name: FlagName): string | undefined => flagValue(given, name, anyText);
  const texts = <N extends FlagName>(...names: N[]): Partial<Record<N, string>> => present(names, text);
  // As in kubectl, a switch that is off leaves the kubeconfig's setting alone.
  const switches = <N extends FlagName>(...names: N[]): Partial<Record<N, boolean>> =>
    present(names, (name) => flagValue(given, name, onOff));
  const groups = flagValues(given, "as-group", anyText);
  const extras = indexBy(flagValues(given, "as-user-extra", keyValue), ([key]) => [key]);
  return {
    ...texts("kubeconfig", "kuberc", "context"),
    clusterName: text("cluster"),
    userName: text("user"),
    cluster: {
      ...texts("server", "tls-server-name", "certificate-authority"),
      ...switches("insecure-skip-tls-verify", "disable-compression"),
    },
    user: {
      ...texts("client-certificate", "client-key", "token", "username", "password", "as", "as-uid"),
      ...(groups.length > 0 && { "as-groups": groups }),
      "as-user-extra": Object.fromEntries([...extras].map(([key, pairs]) => [key, pairs.map(([, value]) => value)])),
    },
  };
}

function present<N extends string, T>(names: readonly N[], valueOf: (name: N) => T | undefined): Partial<Record<N, T>> {
  return Object.fromEntries(names.map((name) => [name, valueOf(name)]).filter(([, value]) => value)) as Partial<
    Record<N, T>
  >;
}

const PASSED_ON: readonly FlagName[] = [
  "kubeconfig",
  "kuberc",
  "context",
  "cluster",
  "user",
  "server",
  "tls-server-name",
  "insecure-skip-tls-verify",
  "certificate-authority",
  "client-certificate",
  "client-key",
  "as",
  "as-uid",
];

/** What a suggested kubectl command needs in order to reach the same cluster, but never a secret. */
export function kubectlFlags({ flags }: GivenFlags): string[] {
  const written = (name: FlagName, values: readonly string[] = []): string[] =>
    values
      .filter(Boolean)
      .map((value) => `--${name}=${name === "server" ? value.replace(/^(\w+:\/\/)?.*@/, "$1") : value}`);
  return [
    ...PASSED_ON.flatMap((name) => written(name, flags[name]?.slice(-1))),
    ...written("as-group", flags["as-group"]),
    ...written("as-user-extra", flags["as-user-extra"]),
  ];
}
