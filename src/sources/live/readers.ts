// The resources that are no lists of the API, each with the function that reads it.
import type { Listing, Query } from "../../model/source.ts";
import { AgentLog } from "../../resources/agent-log.ts";
import { LoggedLoop } from "../../resources/core/dns-loop.ts";
import { StatedRanges } from "../../resources/core/stated-range.ts";
import type { Decoder } from "../../resources/decoder.ts";
import { KubeletAnswer } from "../../resources/kubelet/answer.ts";
import { NodeState } from "../../resources/node-state/state.ts";
import { PodView } from "../../resources/pod-view.ts";
import type { Resource } from "../../resources/resource.ts";
import type { Session } from "./auth/session.ts";
import { askKubelets } from "./kubelet/index.ts";
import { FOR_AGENT, FOR_LOOP, searchLog } from "./logs.ts";
import { readRangesInMetrics } from "./metrics.ts";
import type { API } from "./transport/api.ts";

export interface ReaderTools {
  readonly api: API;
  readonly session: Session;
  readonly decode: Decoder;
  readonly sleep: (ms: number) => Promise<void>;
  readonly progressOf: (what: string) => (read: number, total?: number) => void;
  /** From `--request-timeout`. */
  readonly timeoutMs?: number;
}

type Reader = (query: Query, tools: ReaderTools) => Promise<Listing> | undefined;

/** Those that run commands are loaded on demand, as the library for that is slow to start. */
export const READERS: ReadonlyMap<Resource, Reader> = new Map<Resource, Reader>([
  [StatedRanges, (_, { api, decode }) => readRangesInMetrics(api, decode)],
  [LoggedLoop, ({ log }, { api, decode }) => log && searchLog(api, log, FOR_LOOP, decode)],
  // An agent is down whatever its log says, so a log that cannot be read leaves no doubt.
  [
    AgentLog,
    ({ log }, { api, decode }) =>
      log && searchLog(api, log, FOR_AGENT, decode).then((read) => ({ ...read, gap: undefined })),
  ],
  [
    KubeletAnswer,
    ({ kubeletsOf = [] }, tools) =>
      askKubelets(tools.api, kubeletsOf, { ...tools, onProgress: tools.progressOf("kubelets") }),
  ],
  [
    PodView,
    async ({ looks = [] }, tools) => {
      const { lookInside } = await import("./exec/look-inside.ts");
      return lookInside(tools.session, looks, { ...tools, onProgress: tools.progressOf("containers of pods") });
    },
  ],
  [
    NodeState,
    async ({ visits = [] }, tools) => {
      const { readNodes } = await import("./node/index.ts");
      return readNodes(tools.session, visits, { ...tools, onProgress: tools.progressOf("nodes from inside") });
    },
  ],
]);
