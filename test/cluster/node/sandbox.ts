import { spawn } from "node:child_process";
import { once } from "node:events";
import { text } from "node:stream/consumers";
import { must, SYSTEM_PATH } from "../processes.ts";
import { onPath, Unavailable } from "../tools.ts";
import type { Workspace } from "../workspace.ts";

/** Network, mount and process namespaces that stand in for a machine. They end when their first process exits. */
export interface Sandbox {
  /** The id that the first process has on the host. */
  readonly pid: string;
  /** The command prefix that joins all three namespaces. */
  readonly enter: readonly string[];
  /** The command prefix that joins only the network. */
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
  // nsenter is named by its full path, because some tests run kubectl with next to nothing on PATH.
  const nsenter = [onPath("nsenter", SYSTEM_PATH) ?? "nsenter", "--target", pid];
  return { pid, enter: [...nsenter, ...namespaces], enterNetwork: [...nsenter, "--net"] };
}

export async function shell(enter: readonly string[], script: string, ...args: string[]): Promise<string> {
  return must([...enter, "sh", "-ec", script, "sh", ...args], { env: { PATH: SYSTEM_PATH } });
}
