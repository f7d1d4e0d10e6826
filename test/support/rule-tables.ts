import assert from "node:assert/strict";
import { brief, nameOf, reportOn } from "./cli.ts";

/**
 * A rule's tests, as tables keyed by situation.
 * - flags: [objects, { on, severity, reported, computed, says, args, command }], where `on` names each object flagged.
 * - accepts: objects, or [objects, { args, besides }]. The rule ran, and no other found anything `besides`.
 * - skips: [objects, { code, says, args }].
 */
export function describeRule(id, { flags, accepts, skips = {} }) {
  const inspect = (objects, args = [], command = "all") => reportOn(objects, [command, ...args]);
  describe(id, () => {
    for (const [situation, [objects, expected]] of Object.entries(flags)) {
      it(`flags ${situation}`, async () => {
        const findings = (await inspect(objects, expected.args, expected.command)).findings.filter(
          ({ rule }) => rule === id,
        );
        assert.deepEqual(
          findings.map(({ object }) => nameOf(object)),
          [expected.on].flat(),
        );
        for (const finding of findings) {
          assert.equal(finding.severity, expected.severity);
          assert.deepEqual(finding.computed, expected.computed ?? []);
          assertExplained(finding);
        }
        const [first] = findings;
        if (expected.reported) assert.deepEqual(first.reported, expected.reported);
        if (expected.says)
          assert.match([first.message, first.remedy, ...first.evidence, ...first.commands].join("\n"), expected.says);
      });
    }
    for (const [situation, row] of Object.entries(accepts)) {
      const [objects, { args, besides = [] } = {}] = Array.isArray(row[0]) ? row : [row];
      it(`accepts ${situation}`, async () => {
        const report = await inspect(objects, args);
        assert.deepEqual(brief(report), besides);
        assert.doesNotMatch(JSON.stringify(report.findings), new RegExp(`explains ${id} `));
        assert.deepEqual(
          report.skipped.filter(({ rule }) => rule === id),
          [],
        );
      });
    }
    for (const [situation, [objects, { code, says = /./, args }]] of Object.entries(skips)) {
      it(`is not checked ${situation}`, async () => {
        const { findings, skipped } = await inspect(objects, args);
        assert.deepEqual(
          findings.filter(({ rule }) => rule === id),
          [],
        );
        const skips = skipped.filter(({ rule }) => rule === id);
        assert.deepEqual(
          skips.map((skip) => skip.code),
          [code],
        );
        assert.match(skips[0].reason, says);
      });
    }
  });
}

function assertExplained({ message, remedy, evidence, field }) {
  assert.ok(field && evidence.length > 0);
  for (const sentence of [message, remedy]) assert.match(sentence, /\.$/);
  assert.doesNotMatch([message, remedy, ...evidence].join(" "), /undefined|\[object|NaN/);
}
