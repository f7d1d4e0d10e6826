import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { waitFor } from "../cluster/processes.ts";
import { brief, nameOf } from "./cli.ts";

const WAIT_SECONDS = 90;

/** What a watch has printed so far, and ways to wait for more. */
export class WatchOutput {
  stdout = "";
  stderr = "";

  /** The lines of `-o json`. */
  get events() {
    const lines = this.stdout.split("\n").slice(0, -1);
    return lines.map((line) => JSON.parse(line));
  }

  /** Events as lines such as "ADDED pod-ip-order web". */
  get changes() {
    return this.events.map(({ type, finding }) => `${type} ${finding.rule} ${nameOf(finding.object)}`);
  }

  /** What the events add up to, in the form of `brief`. It throws if they contradict each other. */
  get findings() {
    const current = new Map();
    for (const { type, finding } of this.events) {
      const key = `${finding.rule} ${JSON.stringify(finding.object)}`;
      assert.equal(current.has(key), type !== "ADDED", `${type} ${key}`);
      if (type === "RESOLVED") current.delete(key);
      else current.set(key, finding);
    }
    return brief({ findings: [...current.values()] }).sort();
  }

  until(what, probe) {
    return waitFor(what, probe, WAIT_SECONDS).catch((error) => {
      throw new Error(`${error.message}\n${this.stdout}\n${this.stderr}`);
    });
  }

  untilChange(change) {
    return this.until(change, () => this.changes.includes(change));
  }

  untilSaid(pattern) {
    return this.until(String(pattern), () => pattern.exec(this.stderr));
  }

  /** Needs `--metrics-address` on loopback. */
  async get(path) {
    const [, origin] = await this.untilSaid(/metrics at (\S+)\/metrics/);
    const response = await fetch(origin + path);
    return { status: response.status, body: await response.text() };
  }
}

/** Gives a function that starts the built plugin with `--watch` through kubectl. The watches end after each test. */
export function useWatches() {
  const children = [];
  afterEach(() => children.splice(0).forEach((child) => child.kill("SIGKILL")));
  return async (plane, ...args) => {
    const [[program, ...words], options] = plane.invocation(["network-inspect", "--watch", "-ojson", ...args]);
    const child = spawn(program, words, options);
    children.push(child);
    const watch = new WatchOutput();
    for (const name of ["stdout", "stderr"])
      child[name].setEncoding("utf8").on("data", (text) => (watch[name] += text));
    const exitCode = once(child, "close").then(([code]) => code);
    await watch.untilSaid(/^Watching for changes/m);
    return Object.assign(watch, { child, exitCode });
  };
}
