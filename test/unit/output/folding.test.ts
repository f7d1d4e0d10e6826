import assert from "node:assert/strict";
import { cliOn } from "../../support/cli.ts";
import { NOW, pod, service } from "../../support/objects.ts";
import { nodes } from "../../support/serving.ts";

const leftovers = (count) =>
  Array.from({ length: count }, (_, n) => service(`old-${n}`, [`10.96.1.${n + 1}`], { selector: { app: `old-${n}` } }));
const broken = (options) => pod("agent", ["192.0.2.99"], { hostNetwork: true, ...options });
const shown = async (objects, ...argv) =>
  (await cliOn([...nodes, pod("web", ["10.244.0.5"]), ...objects], [...argv, "--as-of", NOW], { columns: 80 })).stdout;
const explanations = (text) => text.match(/^service-selector-unmatched$/gm)?.length ?? 0;

describe("infos in a sweep", () => {
  it("fold into one line for each rule, however many there are", async () => {
    const [few, many] = [
      await shown([broken(), ...leftovers(3)], "all"),
      await shown([broken(), ...leftovers(200)], "all"),
    ];
    assert.match(many, /\nerror [^]*\n {2}service-selector-unmatched on 200 Services, such as default\/old-0\n/);
    assert.equal(many.split("\n").length, few.split("\n").length);
    assert.equal(explanations(many), 0);
  });

  it("fold beside an error even if there is only one", async () => {
    assert.match(
      await shown([broken(), ...leftovers(1)], "all"),
      /\n {2}service-selector-unmatched on default\/old-0\n/,
    );
  });

  it("are explained if they are few and alone, or were asked for", async () => {
    assert.equal(explanations(await shown(leftovers(2), "all")), 2);
    assert.equal(explanations(await shown(leftovers(5), "all", "--rule=service-selector-unmatched")), 3);
    assert.equal(explanations(await shown(leftovers(5), "all", "-owide")), 5);
  });

  it("do not include an error that is still settling", async () => {
    assert.match(
      await shown([broken({ created: NOW }), ...leftovers(5)], "all"),
      /^pod-host-network-ip\n[^]*may still\s+settle/m,
    );
  });
});
