import assert from "node:assert/strict";
import { brief, cli, cliOn, parseReport, reportOn } from "./cli.ts";
import { NOW } from "./objects.ts";

/**
 * A network's tests, as tables keyed by situation. The objects are a whole cluster. Each row also has to give the same findings from its snapshot.
 * - finds: [objects, every finding as `brief` gives it, a pattern for their text].
 * - accepts: the objects of a healthy cluster, which give no finding at all.
 */
export function describeNetwork(name, { finds, accepts }) {
  describe(name, () => {
    for (const [situation, [objects, expected, says]] of Object.entries(finds)) {
      it(`shows ${situation}`, async () => {
        const report = await reportBothWays(objects);
        assert.deepEqual(brief(report), expected);
        const text = report.findings.flatMap(({ message, remedy, evidence }) => [message, remedy, ...evidence]);
        assert.match(text.join("\n"), says);
      });
    }
    for (const [situation, objects] of Object.entries(accepts)) {
      it(`is quiet on ${situation}`, async () => assert.deepEqual(brief(await reportBothWays(objects)), []));
    }
  });
}

async function reportBothWays(objects) {
  const report = await reportOn(objects, ["all", "--complete"]);
  const { stdout: stdin } = await cliOn(objects, ["snapshot", "--complete", "--as-of", NOW]);
  const again = parseReport(await cli(["all", "-f", "-", "-o", "json"], { stdin }));
  assert.deepEqual(again.findings, report.findings);
  return report;
}

/** The JSON answer of `ranges`, `ip` or `explain`. */
export async function answerOn(objects, ...argv) {
  const { code, stdout, stderr } = await cliOn(objects, [...argv, "-o", "json"]);
  assert.notEqual(code, 2, stderr);
  return JSON.parse(stdout);
}
