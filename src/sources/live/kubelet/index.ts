import pLimit from "p-limit";
import type { Gap, Listing } from "../../../model/source.ts";
import type { Decoder } from "../../../resources/decoder.ts";
import { KubeletAnswer } from "../../../resources/kubelet/answer.ts";
import { spreadSample } from "../../../util/collections.ts";
import type { API } from "../transport/api.ts";
import { askKubelet, type Learnt } from "./ask.ts";

const MAX_CONCURRENT_KUBELETS = 16;
/** Long enough for a kubelet that was restarting to listen again. */
const RETRY_PAUSE_MS = 2000;

const GAVE_UP: Gap = {
  code: "failed",
  reason: `none of the first ${MAX_CONCURRENT_KUBELETS} kubelets answered, so the others were not asked`,
};

interface AskOptions {
  readonly decode: Decoder;
  readonly sleep: (ms: number) => Promise<void>;
  readonly onProgress: (asked: number, total: number) => void;
}

/** Asks the kubelets of these nodes, and gives one answer for each, even for one that was not reached. */
export async function askKubelets(api: API, nodeNames: readonly string[], options: AskOptions): Promise<Listing> {
  const learnt = new Map<string, Learnt>();
  const askAll = (names: readonly string[]): Promise<unknown> =>
    pLimit(MAX_CONCURRENT_KUBELETS).map(names, async (name) => {
      learnt.set(name, await askKubelet(api, name));
      options.onProgress(learnt.size, nodeNames.length);
    });

  // Nodes with similar names tend to share a network, so the first ones are taken from all over the list.
  await askAll(spreadSample(nodeNames, MAX_CONCURRENT_KUBELETS));
  const firstAnswers = [...learnt.values()];
  if (firstAnswers.some(({ isReached }) => isReached)) await askAll(nodeNames.filter((name) => !learnt.has(name)));

  // Many failures at once are no passing restart, and a second try would only double the wait.
  const unreached = nodeNames.filter((name) => learnt.get(name)?.connectionError !== undefined);
  if (unreached.length > 0 && unreached.length < MAX_CONCURRENT_KUBELETS) {
    await options.sleep(RETRY_PAUSE_MS);
    await askAll(unreached);
  }

  const notAsked: Learnt = { gap: firstAnswers.find(({ gap }) => gap?.code === "forbidden")?.gap ?? GAVE_UP };
  const objects = nodeNames.map((name) =>
    options.decode(KubeletAnswer, { metadata: { name }, ...(learnt.get(name) ?? notAsked) }),
  );
  return { resource: KubeletAnswer, objects, covers: "all" };
}
