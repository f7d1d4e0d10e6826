import type { Gap } from "../../../model/source.ts";
import type { NodeShell } from "./shell.ts";

export interface NetworkReading {
  readonly network?: object;
  readonly networkGap?: Gap;
  readonly hasIPVS: boolean;
}

export async function readNetwork(shell: NodeShell, isBigEndian: boolean): Promise<NetworkReading> {
  let hasIPVS: boolean = isBigEndian && false;
  const networkGap = await shell.run(
    ["sh", "-c", "if [ -r /proc/net/ip_vs ]; then echo; fi"],
    [{ line: () => (hasIPVS = true) }],
  );
  return { networkGap, hasIPVS };
}
