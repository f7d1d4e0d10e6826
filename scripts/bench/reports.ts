import { readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import type { Browser, Page } from "playwright-core";
import { startChromium } from "../../test/cluster/browser.ts";
import { PROJECT_ROOT } from "../../test/cluster/tools.ts";
import { Workspace } from "../../test/cluster/workspace.ts";
import { LARGE_FLAGS, largeFaultyCluster } from "../faulty-clusters.ts";
import { compare, type Contender, type Cost, measure, timed } from "./measure.ts";

const ROUNDS = 5;

/** Writing a report with two findings for each node, opening it in Chromium, and comparing two such clusters. */
export async function benchReports(nodeCount: number = 5000): Promise<void> {
  console.log(`Reports: ${nodeCount} nodes`);
  const browser = await startChromium();
  const workspace = new Workspace();
  try {
    const [before, after] = [workspace.path("before.json"), workspace.path("after.json")];
    const text = JSON.stringify({ apiVersion: "v1", kind: "List", items: largeFaultyCluster(nodeCount) });
    writeFileSync(after, text);
    // Earlier, every node had the addresses that its pods still report.
    writeFileSync(before, text.replaceAll("172.16.", "172.17.").replaceAll("2001:db8:16:", "2001:db8:17:"));

    const plugin = (output: string, words: readonly string[], expected: string): Contender => ({
      name: output,
      rounds: ROUNDS,
      async run() {
        const argv = [join(PROJECT_ROOT, "bin", "kubectl-network-inspect"), ...words, "--fail-on=never"];
        const cost = await measure(argv, { PATH: process.env.PATH }, workspace.path(output));
        if (!readFileSync(workspace.path(output), "utf8").includes(expected)) throw new Error(`wrong ${output}`);
        return cost;
      },
    });
    const report = (format: string): Contender =>
      plugin(`all.${format}`, ["all", "-f", after, ...LARGE_FLAGS, "-o", format], "pod-host-network-ip");
    const writers = [
      ...["table", "markdown", "html"].map(report),
      plugin("diff.table", ["diff", before, after, "--grace=0"], `Addresses: ${nodeCount} changes`),
    ];
    await compare(writers);
    for (const { name } of writers) console.log(`${name}: ${statSync(workspace.path(name)).size} bytes`);

    const url = pathToFileURL(workspace.path("all.html")).href;
    await compare([
      { name: "opening the page", rounds: ROUNDS, run: () => inNewPage(browser, (page) => timeToOpen(page, url)) },
      { name: "the first search", rounds: ROUNDS, run: () => inNewPage(browser, (page) => timeToSearch(page, url)) },
    ]);
  } finally {
    await browser.close();
    await workspace.close();
  }
}

async function inNewPage(browser: Browser, work: (page: Page) => Promise<Cost>): Promise<Cost> {
  const page = await browser.newPage();
  return work(page).finally(() => page.close());
}

/** The filters appear once the page's script has run. */
function timeToOpen(page: Page, url: string): Promise<Cost> {
  return timed(async () => {
    await page.goto(url);
    await page.getByLabel("Text").waitFor();
  });
}

/** The first search has to unpack every finding. */
async function timeToSearch(page: Page, url: string): Promise<Cost> {
  await page.goto(url);
  return timed(async () => {
    await page.getByLabel("Text").fill("node-exporter-0 ip-172-16-0-0.");
    await page.getByRole("status").getByText("filter: 1 of").waitFor();
  });
}
