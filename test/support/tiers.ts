import { Unavailable } from "../cluster/tools.ts";

/**
 * Starts something real for the length of a suite. Where this machine cannot, the suite is skipped with the reason,
 * unless REQUIRE_CLUSTERS is set.
 */
export function useReal(start) {
  let started;
  before(async function () {
    this.timeout(900_000);
    try {
      started = await start();
    } catch (error) {
      if (!(error instanceof Unavailable) || process.env.REQUIRE_CLUSTERS) throw error;
      console.log(`    skipped: ${error.message}`);
      this.skip();
    }
  });
  after(async function () {
    this.timeout(120_000);
    await started?.stop?.();
  });
}
