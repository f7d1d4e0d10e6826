// Sends the probes of `trace --probe`: from a container, with a tool that its image has, or through the apiserver.
import pLimit, { type LimitFunction } from "p-limit";
import { NO_TOOL, type Probe, type ProbeResult, type Relay, type Sender } from "../../../model/probe.ts";
import type { Gap } from "../../../model/source.ts";
import { getOrMake } from "../../../util/collections.ts";
import { Problem } from "../../../util/problem.ts";
import { quoted } from "../../../util/words.ts";
import { streamFrom } from "../exec/exec.ts";
import { hasGone } from "../exec/failure.ts";
import { gapFor } from "../read.ts";
import type { API } from "../transport/api.ts";
import { relay } from "./relay.ts";
import { type Run, Toolbox } from "./toolbox.ts";

const MAX_CONCURRENT_PROBES = 32;
/** Each probe is a process that counts towards the container's memory limit. */
const MAX_PROBES_IN_CONTAINER = 8;
/** Every command ends by itself well before this. The limit is for an apiserver or a kubelet that does not answer. */
const EXEC_TIMEOUT_MS = 12_000;
const MAX_OUTPUT_BYTES = 64_000;

const STOPPED: Gap = { code: "not-applicable", reason: "the container has stopped" };

interface Container {
  readonly toolbox: Toolbox;
  readonly limit: LimitFunction;
}

export function proberFor(api: API, timeoutMs: number = 0): (probe: Probe) => Promise<ProbeResult | Gap> {
  const limit = pLimit(MAX_CONCURRENT_PROBES);
  const containers = new Map<string, Container>();

  const runIn =
    (sender: Sender): Run =>
    async (command) => {
      const [output, errors]: [Buffer[], Buffer[]] = [[], []];
      // A shorter limit would end the wait before the probe's own deadline.
      const request = { ...sender, command, timeoutMs: Math.max(timeoutMs, EXEC_TIMEOUT_MS) };
      const code = await streamFrom(api.session, request, {
        onOutput: (piece) => void output.push(piece),
        onErrorOutput: (piece) => void errors.push(piece),
        maxBytes: MAX_OUTPUT_BYTES,
      });
      if (code === undefined) return undefined;
      return { code, output: Buffer.concat(output).toString(), errors: Buffer.concat(errors).toString() };
    };

  async function fromContainers(probe: Exclude<Probe, Relay>): Promise<ProbeResult | Gap> {
    let gap = NO_TOOL;
    for (const sender of probe.from) {
      const container = getOrMake(containers, `${sender.namespace}/${sender.pod}/${sender.container}`, () => ({
        toolbox: new Toolbox(runIn(sender)),
        limit: pLimit(MAX_PROBES_IN_CONTAINER),
      }));
      try {
        const result = await container.limit(() => limit(() => container.toolbox.send(probe)));
        if (result) return result;
      } catch (error) {
        if (error instanceof Problem) throw error;
        // The other containers are behind the same kubelet, and need the same right.
        if (!hasGone(error)) return gapFor(error, `use pods/exec in namespace ${quoted(sender.namespace)}`);
        gap = STOPPED;
      }
    }
    return gap;
  }

  return (probe) => (probe.type === "relay" ? limit(relay, api, probe) : fromContainers(probe));
}
