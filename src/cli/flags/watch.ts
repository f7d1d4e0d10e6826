import { REPORT_FORMATS, type ReportFormat } from "../../output/formats/index.ts";
import { Problem } from "../../util/problem.ts";
import { flag, type FlagValues, switchFlag } from "../args/flag.ts";
import { listenAddress } from "../args/values.ts";

export const watchFlags = {
  watch: switchFlag({
    heading: "result",
    short: "w",
    describe: "Keep running, and print findings as they appear, change and clear",
  }),
  "metrics-address": flag({
    heading: "result",
    placeholder: "HOST:PORT",
    describe: "With --watch, serve /metrics for Prometheus and /healthz here",
    type: listenAddress,
  }),
};

/** The flags that do not go with --watch, each with what to do instead. */
const RIVALS = {
  "-f": "Files do not change. Leave out --watch or -f.",
  "--contexts": "Start one watch for each context, with --context.",
  "--all-contexts": "Start one watch for each context, with --context.",
  "--exec": "What containers see cannot be watched. Leave out --watch or --exec.",
  "--kubelet": "Kubelets cannot be watched. Leave out --watch or --kubelet.",
  "--as-of": "A watch goes by the apiserver's clock. Leave out --as-of.",
};

export function checkWatchFlags(
  flags: FlagValues<typeof watchFlags> & { readonly output: keyof typeof REPORT_FORMATS },
  given: Record<keyof typeof RIVALS, boolean>,
): void {
  if (!flags.watch) {
    if (!flags["metrics-address"]) return;
    throw new Problem("--metrics-address needs --watch", "Add --watch, or print the metrics once with -o prometheus.");
  }
  const rival = (Object.keys(RIVALS) as (keyof typeof RIVALS)[]).find((name) => given[name]);
  if (rival) throw new Problem(`--watch does not go with ${rival}`, RIVALS[rival]);

  const format: ReportFormat = REPORT_FORMATS[flags.output];
  if (format.renderEvents) return;
  throw new Problem(
    `--watch does not go with -o ${flags.output}`,
    flags.output === "prometheus"
      ? "To serve the metrics of a watch, use --metrics-address."
      : "Use -o table, wide, json or yaml.",
  );
}
