import { loadKubeconfig } from "../../sources/kubeconfig/merge.ts";
import {
  completeFiles,
  type Completer,
  type CompletionContext,
  type Flag,
  flag,
  type FlagValues,
  listFlag,
  switchFlag,
} from "../args/flag.ts";
import { anyText, count, durationMs, keyValue, onOff, withText } from "../args/values.ts";

const kubeconfig = flag({
  heading: "cluster",
  placeholder: "FILE",
  describe: "The kubeconfig to use",
  type: anyText,
  complete: completeFiles,
});

function completeFromKubeconfig(section: "contexts" | "clusters" | "users"): (line: CompletionContext) => string[] {
  return ({ readFlags, io }) => [...loadKubeconfig(readFlags({ kubeconfig }).kubeconfig, io.env)[section].keys()];
}

export const contextNames = completeFromKubeconfig("contexts");

function connectionFlag(placeholder: string, describe: string, complete?: Completer): Flag<string | undefined> {
  return flag({ heading: "connection", placeholder, describe, type: anyText, complete });
}

/** The flags that name a cluster and the way to reach it. */
export const clusterFlags = {
  kubeconfig,
  context: flag({
    heading: "cluster",
    placeholder: "NAME",
    describe: "The kubeconfig context to use",
    type: anyText,
    complete: contextNames,
  }),
  "chunk-size": flag({
    heading: "cluster",
    placeholder: "N",
    describe: "Read every list in pages of this size, and none from the apiserver's cache; 0 for all at once",
    type: count,
  }),
  "request-timeout": flag({
    heading: "cluster",
    placeholder: "DURATION",
    describe: "Give up on a request after this long",
    type: durationMs,
  }),
  cluster: connectionFlag("NAME", "The kubeconfig cluster to use", completeFromKubeconfig("clusters")),
  user: connectionFlag("NAME", "The kubeconfig user to use", completeFromKubeconfig("users")),
  server: { ...connectionFlag("URL", "The apiserver's address"), short: "s" },
  "tls-server-name": connectionFlag("NAME", "The name to expect in the server's certificate"),
  "insecure-skip-tls-verify": flag({
    heading: "connection",
    describe: "Do not check the server's certificate",
    // Suggested kubectl commands repeat this switch as it was typed.
    type: withText(onOff),
  }),
  "certificate-authority": connectionFlag("FILE", "The authority to trust", completeFiles),
  "client-certificate": connectionFlag("FILE", "The certificate to log in with", completeFiles),
  "client-key": connectionFlag("FILE", "That certificate's key", completeFiles),
  token: connectionFlag("TOKEN", "The bearer token to log in with"),
  username: connectionFlag("NAME", "The user for basic authentication"),
  password: connectionFlag("PASSWORD", "That user's password"),
  as: connectionFlag("USER", "Impersonate this user"),
  "as-group": listFlag({
    heading: "connection",
    placeholder: "GROUP",
    describe: "Impersonate this group; repeatable",
    type: anyText,
  }),
  "as-uid": connectionFlag("UID", "Impersonate this UID"),
  "as-user-extra": listFlag({
    heading: "connection",
    placeholder: "KEY=VALUE",
    describe: "Impersonate this extra; repeatable",
    type: keyValue,
  }),
  "disable-compression": switchFlag({ heading: "connection", describe: "Do not ask for compressed answers" }),
  kuberc: connectionFlag("FILE", "The preferences that limit credential plugins"),
  v: flag({
    heading: "connection",
    short: "v",
    placeholder: "LEVEL",
    describe: "From 6 up, log each request to stderr",
    type: count,
    default: 0,
  }),
  "cache-dir": connectionFlag("DIR", "Has no effect, as nothing is cached"),
};

export const complete = switchFlag({
  heading: "cluster",
  describe: "The files hold every object of their kinds, so one that they lack does not exist",
});

/** The flags that say where the objects come from: files, or a cluster. */
export const sourceFlags = {
  filename: listFlag({
    heading: "cluster",
    short: "f",
    placeholder: "PATH",
    describe: "Read saved objects or a dump (file, directory or .tar.gz) in place of the API; repeatable, - for stdin",
    type: anyText,
    complete: completeFiles,
  }),
  complete,
  ...clusterFlags,
};

/** The values of those flags: parsed, checked and with their defaults. */
export type ClusterOptions = FlagValues<typeof clusterFlags>;
export type SourceOptions = FlagValues<typeof sourceFlags>;
