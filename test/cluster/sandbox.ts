import { spawn } from "node:child_process";
import { once } from "node:events";
import { text } from "node:stream/consumers";
import { must, SYSTEM_PATH } from "./processes.ts";
import { onPath, Unavailable } from "./tools.ts";
import type { Workspace } from "./workspace.ts";

/** A machine of its own: network, mounts and processes. They all go when its first process does. */
export interface Sandbox {
  /** That first process, as the host sees it. */
  readonly pid: string;
  /** Command prefixes that join all of it, or only its network. */
  readonly enter: readonly string[];
  readonly enterNetwork: readonly string[];
}

// Until /proc is mounted anew it shows the host's process ids. The shell stays as init, to reap orphans.
const INIT = 'read pid _ </proc/self/stat && mount -t proc proc /proc && ip link set lo up && echo "$pid" && cat; :';

export async function createSandbox(workspace: Workspace): Promise<Sandbox> {
  const namespaces = ["--net", "--mount", "--pid"];
  const holder = spawn("unshare", [...namespaces, "--fork", "--kill-child", "sh", "-c", INIT], {
    detached: true,
    env: { PATH: SYSTEM_PATH },
  });
  const exited = once(holder, "exit");
  workspace.onClose(async () => {
    holder.stdin.destroy();
    await exited;
  });
  const announced = once(holder.stdout, "data").then(([data]) => String(data).trim());
  const pid = await Promise.race([
    announced,
    text(holder.stderr).then((reason) => new Unavailable(`cannot create namespaces: ${reason}`)),
  ]);
  if (pid instanceof Unavailable) throw pid;
  // By its full path, as some tests run kubectl with next to nothing on PATH.
  const nsenter = [onPath("nsenter", SYSTEM_PATH) ?? "nsenter", "--target", pid];
  return { pid, enter: [...nsenter, ...namespaces], enterNetwork: [...nsenter, "--net"] };
}

export async function shell(enter: readonly string[], script: string, ...args: string[]): Promise<string> {
  return must([...enter, "sh", "-ec", script, "sh", ...args], { env: { PATH: SYSTEM_PATH } });
}
