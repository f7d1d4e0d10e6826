import assert from "node:assert/strict";
import {
  cpSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  realpathSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { sharedNodeLibraries } from "../../scripts/release/executable.ts";
import { thisPlatform } from "../../scripts/release/platform.ts";
import { fetchKrew } from "../cluster/krew.ts";
import { must } from "../cluster/processes.ts";
import { DEFAULT_RELEASE, onPath, PROJECT_ROOT, tool, Unavailable } from "../cluster/tools.ts";
import { brief, parseReport } from "../support/cli.ts";
import { createWithStatus, namespace } from "../support/live.ts";
import { node, pod } from "../support/objects.ts";
import { useChromium, useReal, useSharedControlPlane } from "../support/tiers.ts";

const { version } = JSON.parse(readFileSync("package.json", "utf8"));

describe("the installed plugin, through kubectl on a real apiserver", function () {
  this.timeout(600_000);
  let plane;
  useSharedControlPlane(DEFAULT_RELEASE, (shared) => (plane = shared));
  before(async () => {
    await plane.create(namespace("shop"));
    await createWithStatus(
      plane,
      node("n1"),
      pod("agent", ["192.0.2.99"], { hostNetwork: true }),
      pod("shop/web", ["10.244.0.5"]),
    );
  });

  const folder = (name, links = {}) => {
    const path = plane.workspace.path(name);
    mkdirSync(path, { recursive: true });
    for (const [link, target] of Object.entries(links)) symlinkSync(target, join(path, link));
    return path;
  };

  /** `environment` gives the variables of a user who has the installed plugin on PATH, and nothing else. */
  function itWorks(environment) {
    it("inspects pods and nodes, and prints nothing else", async () => {
      const env = environment();
      const pods = parseReport(await plane.plugin(["pods", "--grace=0", "-o", "json"], { env }));
      assert.deepEqual([pods.code, pods.stderr, brief(pods)], [1, "", ["error pod-host-network-ip agent"]]);
      assert.deepEqual(await plane.plugin(["nodes"], { env }), {
        code: 0,
        stdout: "1 node inspected: no findings.\nNot checked: 4 node-* rules (no node has a podCIDR).\n",
        stderr: "",
      });
      assert.equal((await plane.plugin(["version"], { env })).stdout, `kubectl network-inspect v${version}\n`);
    });

    it("completes commands, contexts, namespaces and live names", async () => {
      const offered = async (...words) =>
        (await plane.kubectl(["__complete", "network-inspect", ...words], { env: environment() })).match(/^[^\t\n]+/gm);
      assert.deepEqual(await offered("se"), ["services", ":4"]);
      assert.deepEqual(await offered("pods", "--context", "g"), ["guest", ":4"]);
      assert.deepEqual(await offered("pods", "-n", "s"), ["shop", ":4"]);
      assert.deepEqual(await offered("pods", ""), ["agent", ":4"]);
      assert.deepEqual(await offered("pods", "-n", "shop", ""), ["web", ":4"]);
      assert.deepEqual(await offered("nodes", ""), ["n1", ":4"]);
      assert.deepEqual(await offered("nodes", "--context=guest", ""), [":4"]);
    });

    it("loads the Kubernetes client for a live run, but not for --help or -f", async () => {
      // Nothing else in the plugin needs Node's https module.
      const spy = plane.workspace.path("spy.cjs");
      writeFileSync(
        spy,
        'process.on("exit", () => console.error(process.moduleLoadList.includes("NativeModule https")));',
      );
      const env = { ...environment(), NODE_OPTIONS: `--require ${spy}` };
      const loads = async (...args) => (await plane.plugin(args, { env })).stderr.trim();
      const example = join(PROJECT_ROOT, "examples/cluster.json");
      assert.deepEqual(
        [await loads("nodes"), await loads("--help"), await loads("all", "-f", example)],
        ["true", "false", "false"],
      );
    });
  }

  describe("by the README's krew command, without Node", () => {
    let krew, release, bin, PATH, install;
    useReal(async () => {
      if (sharedNodeLibraries().length > 0) throw new Unavailable("packaging needs an official build of Node");
      krew = await fetchKrew();
    });
    before(async () => {
      release = plane.workspace.path("release");
      await must(["npm", "run", "--ignore-scripts", "package", "--", "--out", release]);
      const [, command] = /^kubectl krew (install [^`]+)```/m.exec(readFileSync("README.md", "utf8"));
      const { os, arch } = thisPlatform();
      const args = command.replace("linux_amd64", `${os}_${arch}`).match(/[^\s\\]+/g);
      install = () => krew(plane.workspace.directory, args, { cwd: plane.workspace.directory });
      await install();
      bin = plane.workspace.path(".krew", "bin");
      PATH = [bin, folder(".local/bin"), folder("kubectl-only", { kubectl: await tool("kubectl") })].join(delimiter);
      assert.equal(onPath("node", PATH), undefined);

      const [, manualLines] = /```sh\n(mkdir [^`]+)```/.exec(readFileSync("docs/guides/install.md", "utf8"));
      await must(["sh", "-ec", manualLines], { env: { HOME: plane.workspace.directory, PATH: process.env.PATH } });
    });

    itWorks(() => ({ PATH }));

    // The executable is bundled apart from dist/, and bundling rewrites the page's script.
    describe("with Chromium", () => {
      let browser;
      useChromium((started) => (browser = started));

      it("writes an HTML report whose filters work", async () => {
        const page = await browser.newPage();
        await page.setContent((await plane.plugin(["all", "-A", "--grace=0", "-o", "html"], { env: { PATH } })).stdout);
        await page.getByLabel("Text").fill("192.0.2.99");
        await page.getByRole("status").getByText("filter: 1 of").waitFor();
        assert.deepEqual(await page.locator(".finding > summary > b:visible").allTextContents(), ["pod default/agent"]);
      });
    });

    it("comes with its licence and those of Node and the bundled packages", () => {
      const store = dirname(realpathSync(join(bin, "kubectl-network_inspect")));
      assert.deepEqual(readdirSync(store).sort(), ["LICENSE", "THIRD-PARTY-NOTICES.txt", "kubectl-network-inspect"]);
      const notices = readFileSync(join(store, "THIRD-PARTY-NOTICES.txt"), "utf8");
      for (const name of ["Node.js", "@kubernetes/client-node", "yargs", "cli-table3", "ipaddr.js", "socks"]) {
        assert.match(notices, new RegExp(`^${name} \\d[\\d.]+\\n=+\\n\\n\\S`, "m"));
      }
    });

    it("can be upgraded as the manual says, with the completer in place", async () => {
      // An empty repository stands in for the index that krew would clone from GitHub.
      await must(["git", "init", plane.workspace.path(".krew", "index", "default")]);
      await krew(plane.workspace.directory, ["uninstall", "network-inspect"]);
      assert.deepEqual(readdirSync(bin), []);
      await install();
      assert.equal((await plane.plugin(["version"], { env: { PATH } })).code, 0);
    });

    it("passes the release workflow's smoke test", async () => {
      assert.match(await must(["npm", "run", "smoke-test", "--", release]), /ok: nodes/);
    });
  });

  describe("from npm", () => {
    let clone;
    before(async () => {
      clone = folder("clone");
      const files = (await must(["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"])).split("\0");
      for (const file of files.filter(existsSync)) cpSync(file, join(clone, file), { verbatimSymlinks: true });
      const git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"];
      for (const args of [["init"], ["add", "."], ["commit", "-m", "test"]])
        await must([...git, ...args], { cwd: clone });
    });

    const sources = {
      "a git URL": async () => `git+file://${clone}`,
      "a packed tarball": async () => {
        await must(["npm", "pack"], { cwd: clone });
        return join(clone, `kubectl-network-inspect-${version}.tgz`);
      },
    };
    for (const [index, [name, source]] of Object.entries(sources).entries()) {
      describe(name, () => {
        let bin, PATH;
        before(async () => {
          const prefix = folder(`prefix-${index}`);
          // npm sets these variables for the script that runs the tests, and the install would take them for its own settings.
          const env = Object.fromEntries(
            Object.entries(process.env).filter(([key]) => !/^npm_(package|lifecycle|config_(local_)?prefix)/.test(key)),
          );
          await must(["npm", "install", "--global", "--prefix", prefix, await source()], { cwd: prefix, env });
          bin = join(prefix, "bin");
          PATH = [bin, folder(`node-only-${index}`, { node: process.execPath })].join(delimiter);
        });

        itWorks(() => ({ PATH }));

        it("has both names and the completer", async () => {
          assert.deepEqual(readdirSync(bin).sort(), [
            "kubectl-network-inspect",
            "kubectl-network_inspect",
            "kubectl_complete-network_inspect",
          ]);
          assert.match(await must([join(bin, "kubectl-network-inspect"), "version"], { env: { PATH } }), /v\d/);
        });
      });
    }
  });
});
