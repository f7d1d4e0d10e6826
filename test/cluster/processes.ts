import { spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, openSync, readFileSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";

export interface Result {
  readonly code: number | null;
  readonly stdout: string;
  readonly stderr: string;
}

export interface RunOptions {
  readonly env?: NodeJS.ProcessEnv;
  readonly cwd?: string;
  readonly input?: string | Uint8Array;
}

export async function run([program = "", ...args]: readonly string[], options: RunOptions = {}): Promise<Result> {
  const child = spawn(program, args, { env: options.env, cwd: options.cwd });
  // A program may exit without reading its input.
  child.stdin.on("error", () => {}).end(options.input);
  const [stdout, stderr] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "close")]);
  return { code: child.exitCode, stdout, stderr };
}

/** Gives the output of a command that has to succeed. */
export async function must(argv: readonly string[], options?: RunOptions): Promise<string> {
  const { code, stdout, stderr } = await run(argv, options);
  if (code !== 0) throw new Error(`${argv.join(" ")} exited with ${String(code)}: ${stderr}`);
  return stdout;
}

export interface Daemon {
  /** Throws an error with the end of the log if the program has exited. */
  assertRunning(): void;
  signal(name: "STOP" | "CONT"): void;
  stop(): Promise<void>;
}

// This wrapper kills the program when standard input closes, so that it cannot outlive the tests even if they are killed.
// Until then, each line of the input names a signal to pass on.
const KILL_WHEN_INPUT_CLOSES = `
  exec 3<&0
  "$@" 3<&- & pid=$!
  (while read signal <&3; do kill -s "$signal" $pid; done; kill -9 $pid) &
  wait $pid`;

/** Starts a program in the background. `enter` is the command prefix that puts it into a sandbox. */
export function startDaemon(enter: readonly string[], argv: readonly string[], logPath: string): Daemon {
  const log = openSync(logPath, "a");
  const [program = "", ...args] = [...enter, "sh", "-c", KILL_WHEN_INPUT_CLOSES, "sh", ...argv];
  const child = spawn(program, args, { stdio: ["pipe", log, log], detached: true, env: { PATH: SYSTEM_PATH } });
  closeSync(log);
  const exited = once(child, "exit");
  return {
    assertRunning() {
      if (child.exitCode === null && child.signalCode === null) return;
      throw new Error(`${argv[0] ?? ""} exited:\n${readFileSync(logPath, "utf8").slice(-3000)}`);
    },
    signal(name) {
      child.stdin?.write(`${name}\n`);
    },
    async stop() {
      child.stdin?.destroy();
      await exited;
    },
  };
}

export const SYSTEM_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";

const FIRST_POLL_PAUSE_MS = 10;
const LONGEST_POLL_PAUSE_MS = 250;

/** Polls until `probe` gives something truthy. The pauses start short, as many waits are over almost at once. */
export async function waitFor<T>(what: string, probe: () => T | Promise<T>, seconds = 180): Promise<NonNullable<T>> {
  const deadline = Date.now() + seconds * 1000;
  for (let pauseMs = FIRST_POLL_PAUSE_MS; ; pauseMs = Math.min(pauseMs * 2, LONGEST_POLL_PAUSE_MS)) {
    const value = await probe();
    if (value) return value;
    if (Date.now() > deadline) throw new Error(`gave up waiting for ${what} after ${seconds} s`);
    await sleep(pauseMs);
  }
}

export async function freePorts(count: number): Promise<number[]> {
  const servers = Array.from({ length: count }, () => createServer().listen(0, "127.0.0.1"));
  await Promise.all(servers.map((server) => once(server, "listening")));
  const ports = servers.map((server) => (server.address() as AddressInfo).port);
  await Promise.all(servers.map((server) => once(server.close(), "close")));
  return ports;
}
