import assert from "node:assert/strict";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { REFERENCE_PATH, ruleReference } from "../../../scripts/docs/rule-reference.ts";
import { manualPages, withFreshOutput } from "../../../scripts/docs/transcripts.ts";
import { allFlags } from "../../../src/cli/args/command.ts";
import { COMMANDS } from "../../../src/cli/commands/index.ts";
import { CAUSATIONS } from "../../../src/rules/causes.ts";
import { RULES } from "../../../src/rules/index.ts";
import { cli } from "../../support/cli.ts";

const read = (path) => readFileSync(path, "utf8");
const PAGES = manualPages();

const linksOf = (page) =>
  [...read(page).matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]+))?\)/g)].map(([, path, anchor]) => ({
    page,
    target: path === "" ? page : join(dirname(page), path),
    anchor,
  }));

/** The anchors that GitHub gives to the headings of a page. */
const anchorsOf = (page) =>
  [...read(page).matchAll(/^#+ (.+)$/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-"),
  );

describe("the documentation", () => {
  it("has the rule reference and the role that `npm run docs` writes", async () => {
    assert.equal(read("docs/role.yaml").replace(/^#.*\n/, ""), (await cli(["rules", "--role"])).stdout);
    assert.equal(read("examples/monitoring/role.yaml"), read("docs/role.yaml"));
    assert.equal(read(REFERENCE_PATH), await ruleReference());
  });

  it("has the roles that `rules --role` adds for each flag", async () => {
    const readOnly = (await cli(["rules", "--role"])).stdout;
    for (const flag of ["exec", "kubelet"]) {
      const { stdout } = await cli(["rules", "--role", `--${flag}`]);
      assert.equal(stdout, `${readOnly}---\n${read(`docs/role-${flag}.yaml`)}`);
    }
    assert.doesNotMatch(readOnly, /pods\/exec|nodes\/proxy/);
  });

  it("shows in the README what the demo prints", async () => {
    const argv = JSON.parse(read("package.json")).scripts.demo.split(" ").slice(2);
    const { code, stdout } = await cli(argv, { columns: 80 });
    assert.equal(code, 1);
    assert.match(stdout, /^service \S+ fails: [^]*^BROKEN /m);
    assert.ok(read("README.md").includes(stdout), stdout);
  });

  it("shows what its commands print", async () => {
    assert.ok(PAGES.filter((page) => read(page).includes("$ kubectl network-inspect")).length >= 3);
    for (const page of PAGES) assert.equal(read(page), await withFreshOutput(page), page);
  });

  it("mentions every flag", () => {
    const manual = PAGES.map(read).join("\n");
    assert.deepEqual(
      [...allFlags(COMMANDS).keys()].filter(
        (name) => !manual.includes(name.length === 1 ? `\`-${name}` : `\`--${name}`),
      ),
      [],
    );
  });

  it("links only to files that exist", () => {
    const links = PAGES.flatMap(linksOf);
    assert.ok(links.length > 0);
    assert.deepEqual(
      links.filter(({ target }) => !existsSync(target)),
      [],
    );
  });

  it("links only to headings that exist", () => {
    const links = PAGES.flatMap(linksOf).filter(({ target, anchor }) => anchor && PAGES.includes(target));
    assert.ok(links.length > 0);
    assert.deepEqual(
      links.filter(({ target, anchor }) => !anchorsOf(target).includes(anchor)),
      [],
    );
  });

  it("lists every page in the README", () => {
    const listed = linksOf("README.md").map(({ target }) => target);
    assert.deepEqual(
      PAGES.filter((page) => page !== "README.md" && !listed.includes(page)),
      [],
    );
  });
});

describe("the list of rules", () => {
  const ids = RULES.map(({ id }) => id).sort();
  const named = (folder) => readdirSync(folder).map((file) => file.split(".")[0]);

  it("has one source file and one test file for each id", () => {
    assert.deepEqual(
      ["nodes", "pods", "policies", "pools", "routes", "services"].flatMap((kind) => named(`src/rules/${kind}`)).sort(),
      ids,
    );
    assert.deepEqual(named("test/unit/rules").sort(), ids);
  });

  it("has every rule that the table of causes names", () => {
    assert.deepEqual(
      CAUSATIONS.flatMap(({ causes, hides }) => [...causes, ...hides]).filter((id) => !ids.includes(id)),
      [],
    );
  });
});
