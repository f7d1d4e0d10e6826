import { mkdtempSync } from "node:fs";
import { rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { type Daemon, startDaemon } from "./processes.ts";

const openWorkspaces = new Set<Workspace>();

for (const signal of ["SIGINT", "SIGTERM"] as const) {
  process.once(signal, () => {
    void Promise.allSettled([...openWorkspaces].map((workspace) => workspace.close())).then(() => process.exit(130));
  });
}

/** A temporary directory and the programs that use it. Closing it stops them in reverse order and removes it. */
export class Workspace {
  readonly directory = mkdtempSync(join(tmpdir(), "network-inspect-"));
  readonly #undo: (() => Promise<void>)[] = [() => rm(this.directory, { recursive: true, force: true, maxRetries: 5 })];
  #closing?: Promise<void>;

  constructor() {
    openWorkspaces.add(this);
  }

  path(...parts: string[]): string {
    return join(this.directory, ...parts);
  }

  onClose(undo: () => Promise<void>): void {
    this.#undo.push(undo);
  }

  start(name: string, enter: readonly string[], argv: readonly string[]): Daemon {
    if (this.#closing) throw new Error(`cannot start ${name}: the cluster is shutting down`);
    const daemon = startDaemon(enter, argv, this.path(`${name}.log`));
    this.onClose(() => daemon.stop());
    return daemon;
  }

  close(): Promise<void> {
    return (this.#closing ??= this.#undoAll());
  }

  async #undoAll(): Promise<void> {
    const failures: unknown[] = [];
    for (let undo = this.#undo.pop(); undo; undo = this.#undo.pop())
      await undo().catch((error: unknown) => failures.push(error));
    openWorkspaces.delete(this);
    if (failures.length > 0)
      throw new AggregateError(failures, `cleaning up failed: ${failures.map(String).join("; ")}`);
  }
}

/** Builds something in a new workspace, which is closed if that fails. */
export async function inWorkspace<T>(build: (workspace: Workspace) => Promise<T>): Promise<T> {
  const workspace = new Workspace();
  try {
    return await build(workspace);
  } catch (error) {
    await workspace.close();
    throw error;
  }
}
