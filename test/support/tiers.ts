import { Unavailable } from "../cluster/tools.ts";
import { startAuditedControlPlane } from "./connections/audit.ts";

const START_TIMEOUT_MS = 900_000;
const STOP_TIMEOUT_MS = 120_000;

/**
 * Starts something real before a suite, and calls its `stop` afterwards. If this machine cannot start it, the suite is
 * skipped with the reason, or fails if REQUIRE_CLUSTERS is set.
 */
export function useReal(start) {
  let started;
  before(async function () {
    this.timeout(START_TIMEOUT_MS);
    try {
      started = await start();
    } catch (error) {
      if (!(error instanceof Unavailable) || process.env.REQUIRE_CLUSTERS) throw error;
      console.log(`    skipped: ${error.message}`);
      this.skip();
    }
  });
  after(async function () {
    this.timeout(STOP_TIMEOUT_MS);
    await started?.stop?.();
  });
}

/**
 * Gives a function that calls `receive` before a suite with what `start` gives. That starts for the first such suite, and
 * stops after the last.
 */
export function sharedBetweenSuites(start) {
  let shared;
  let suitesLeft = 0;
  // With --grep or --bail, the last of those suites may never run.
  after("stop what the suites have shared", async function () {
    this.timeout(STOP_TIMEOUT_MS);
    await shared?.stop();
  });
  return (receive) => {
    suitesLeft++;
    useReal(async () => {
      shared ??= await start();
      receive(shared);
      return { stop: () => (--suitesLeft === 0 ? shared.stop() : undefined) };
    });
  };
}

/** Calls `receive` before a suite with a Chromium of its own. */
export function useChromium(receive) {
  useReal(async () => {
    // Playwright is slow to import, and most suites that use this file need no browser.
    const { startChromium } = await import("../cluster/browser.ts");
    const browser = await startChromium();
    receive(browser);
    return { stop: () => browser.close() };
  });
}

const sharedPlanesByRelease = new Map();

/**
 * Calls `receive` before a suite with the shared control plane of a release, which starts on first use and keeps an
 * audit log. The objects that the suite creates are deleted after it. A suite that needs flags of its own, or that
 * damages the cluster, has to start a control plane of its own with `useReal`.
 */
export function useSharedControlPlane(release, receive) {
  useReal(async () => {
    if (!sharedPlanesByRelease.has(release))
      sharedPlanesByRelease.set(release, await startAuditedControlPlane({ release }));
    const plane = sharedPlanesByRelease.get(release);
    receive(plane);
    return { stop: () => plane.api.deleteObjectsOfTests() };
  });
}

// A hook outside any suite is a root hook, which mocha runs once, after the last file.
after("stop the shared control planes", async function () {
  this.timeout(STOP_TIMEOUT_MS);
  await Promise.all([...sharedPlanesByRelease.values()].map((plane) => plane.stop()));
});
