import { parseCIDRList } from "../../../address/cidr.ts";
import { texts } from "../../../address/ip.ts";
import { flagValues } from "../../../resources/command-line.ts";
import { type RangeSource, statedRangesObject } from "../../../resources/core/stated-range.ts";

/** The files in which `microk8s inspect` saves a program's flags, and the flag in each that names a range. */
const RANGE_FLAGS: readonly (readonly [path: string, flag: string, source: RangeSource])[] = [
  ["/args/kube-apiserver", "--service-cluster-ip-range", "MicroK8s apiserver"],
  ["/args/kube-proxy", "--cluster-cidr", "MicroK8s proxy"],
];

/** The object for the ranges that such a file states. Its other flags can hold secrets, and are not kept. */
export function rangesInFlags(path: string, flags: string): object | undefined {
  const [, flag, source] = RANGE_FLAGS.find(([ending]) => path.endsWith(ending)) ?? [];
  if (flag === undefined || source === undefined) return undefined;
  const words = flags.replace(/^\s*#.*|["']/gm, "").split(/\s+/);
  const cidrs = parseCIDRList(flagValues(words, flag).at(-1) ?? "");
  return cidrs && statedRangesObject(source, texts(cidrs));
}
