import assert from "node:assert/strict";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { REFERENCE_PATH, ruleReference } from "../../../scripts/rule-reference.ts";
import { withFreshOutput } from "../../../scripts/transcripts.ts";
import { FLAG_NAMES } from "../../../src/cli/flags.ts";
import { CAUSATIONS } from "../../../src/rules/causes.ts";
import { RULES } from "../../../src/rules/index.ts";
import { cli } from "../../support/cli.ts";

const read = (path) => readFileSync(path, "utf8");
const PAGES = ["README.md", ...readdirSync("docs").map((name) => join("docs", name))];

describe("the documentation", () => {
  it("has the rule reference and the role that `npm run docs` writes", async () => {
    assert.equal(read("docs/role.yaml").replace(/^#.*\n/, ""), (await cli(["rules", "--role"])).stdout);
    assert.equal(read(REFERENCE_PATH), await ruleReference());
  });

  it("shows in the README what the demo prints", async () => {
    const argv = JSON.parse(read("package.json")).scripts.demo.split(" ").slice(2);
    const { code, stdout } = await cli(argv, { columns: 80 });
    assert.equal(code, 0);
    assert.match(stdout, /^error /m);
    assert.ok(read("README.md").includes(stdout), stdout);
  });

  it("shows what its commands print", async () => {
    assert.ok(PAGES.filter((page) => read(page).includes("$ kubectl network-inspect")).length >= 3);
    for (const page of PAGES) assert.equal(read(page), await withFreshOutput(page), page);
  });

  it("mentions every flag", () => {
    const manual = PAGES.map(read).join("\n");
    assert.deepEqual(
      FLAG_NAMES.filter((name) => !manual.includes(name.length === 1 ? `\`-${name}` : `\`--${name}`)),
      [],
    );
  });

  it("links only to files that exist", () => {
    const targets = PAGES.flatMap((page) =>
      [...read(page).matchAll(/\]\((?!https?:|#)([^)#]+)/g)].map(([, link]) => join(dirname(page), link)),
    );
    assert.ok(targets.length > 0);
    assert.deepEqual(
      targets.filter((target) => !existsSync(target)),
      [],
    );
  });
});

describe("the list of rules", () => {
  const ids = RULES.map(({ id }) => id).sort();
  const named = (folder) => readdirSync(folder).map((file) => file.split(".")[0]);

  it("has one source file and one test file for each id", () => {
    assert.deepEqual(["nodes", "pods", "services"].flatMap((kind) => named(`src/rules/${kind}`)).sort(), ids);
    assert.deepEqual(named("test/unit/rules").sort(), ids);
  });

  it("has every rule that the table of causes names", () => {
    assert.deepEqual(
      CAUSATIONS.flatMap(({ causes, hides }) => [...causes, ...hides]).filter((id) => !ids.includes(id)),
      [],
    );
  });
});
