// Takes the README's picture of the HTML report, on a modelled Calico pool. Needs Chromium.
import { startChromium } from "../../test/cluster/browser.ts";
import { must } from "../../test/cluster/processes.ts";
import { AS_OF, fullCalicoPool } from "../faulty-clusters.ts";

const WIDTH = 1100;
const MARGIN = 12;

const plugin = [
  process.execPath,
  "bin/kubectl-network-inspect",
  "pools",
  "-f",
  "-",
  "--complete",
  ...AS_OF,
  "--fail-on=never",
];
const input = JSON.stringify({ apiVersion: "v1", kind: "List", items: fullCalicoPool() });
const html = await must([...plugin, "-o", "html"], { input });

const browser = await startChromium();
try {
  const page = await browser.newPage({ viewport: { width: WIDTH, height: 600 }, colorScheme: "light" });
  await page.setContent(html);
  // The picture stays short: it has only the first finding open, and ends below the first map.
  for (const row of (await page.locator(".finding > summary").all()).slice(1)) await row.click();
  await page.getByRole("heading", { level: 1 }).click();
  const map = await page.locator(".map").first().locator("..").boundingBox();
  if (!map) throw new Error("the report has no map");
  const clip = { x: 0, y: 0, width: WIDTH, height: map.y + map.height + MARGIN };
  await page.screenshot({ path: "docs/report.png", fullPage: true, clip });
} finally {
  await browser.close();
}
