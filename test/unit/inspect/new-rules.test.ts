import assert from "node:assert/strict";
import { FIRST_RULES } from "../../../src/model/baseline.ts";
import { RULES } from "../../../src/rules/index.ts";
import { cliOn, reportOn, useScratch } from "../../support/cli.ts";
import { NOW } from "../../support/objects.ts";
import { balancer } from "../../support/serving.ts";

const twins = [balancer("a", 5, ["203.0.113.5"]), balancer("b", 6, ["203.0.113.5"])];

describe("a baseline that is older than a rule", () => {
  const scratch = useScratch();
  const baseline = (fields) =>
    `--baseline=${scratch("baseline", { apiVersion: "network-inspect/v1", kind: "Report", findings: [], ...fields })}`;

  it("shows the rule's findings with a note, and does not fail the run", async () => {
    for (const fields of [{}, { knownRules: ["pod-ip-order"] }]) {
      const { code, findings, notes } = await reportOn(twins, ["all", baseline(fields)]);
      assert.deepEqual(
        [code, findings.map(({ severity, newRule }) => `${severity} ${newRule}`)],
        [0, ["error true", "error true"]],
      );
      assert.match(notes.join(), /older than service-load-balancer-duplicate.*Record the baseline again/);
    }
    const { code, stdout } = await cliOn(twins, ["all", baseline(), "-ojunit", "--as-of", NOW]);
    assert.deepEqual([code, stdout.includes("<failure")], [0, false]);
  });

  it("fails the run if --rule names the rule", async () => {
    assert.equal((await reportOn(twins, ["all", baseline(), "--rule=service-load-balancer-duplicate"])).code, 1);
  });

  it("fails the run once the baseline was recorded again, even by a run that left the rule out", async () => {
    const { knownRules } = await reportOn(twins, ["all", "--rule=service-ip-families"]);
    assert.equal((await reportOn(twins, ["all", baseline({ knownRules })])).code, 1);
  });

  it("knows only rules that still exist", () => {
    assert.deepEqual(
      FIRST_RULES.filter((first) => !RULES.some(({ id }) => id === first)),
      [],
    );
  });
});
