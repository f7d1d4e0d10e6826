import { must, SYSTEM_PATH } from "../../cluster/processes.ts";
import { onPath, Unavailable } from "../../cluster/tools.ts";

export function requirePrometheus() {
  if (!onPath("promtool", SYSTEM_PATH)) throw new Unavailable("missing promtool; run: apt-get install prometheus");
}

/** Throws if promtool finds fault with the text's syntax, names or help. */
export const checkMetrics = (text) => must(["promtool", "check", "metrics"], { input: text });
