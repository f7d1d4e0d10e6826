import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { startChromium } from "../cluster/browser.ts";
import { run } from "../cluster/processes.ts";
import { reportOn, useScratch } from "../support/cli.ts";
import {
  AS_OF,
  FAULTY_FLAGS,
  faultyCluster,
  fullCalicoPool,
  LARGE_FLAGS,
  largeFaultyCluster,
} from "../support/faulty-clusters.ts";
import { clusterWith, XML_NAME } from "../support/hostile.ts";
import { list } from "../support/objects.ts";
import { useReal } from "../support/tiers.ts";

/** The page comes from the built plugin, because bundling rewrites the script. */
async function htmlOf(objects, argv) {
  const plugin = [process.execPath, "bin/kubectl-network-inspect", ...argv, "-f", "-", "-o", "html"];
  const { code, stdout, stderr } = await run(plugin, { input: JSON.stringify(list(objects)), env: {} });
  assert.ok(code <= 1, stderr);
  return stdout;
}

describe("the HTML report in Chromium", function () {
  this.timeout(120_000);
  const scratch = useScratch();
  let browser, server, served, faulty;
  let requests, errors;

  useReal(async () => {
    browser = await startChromium();
    server = createServer((request, response) => {
      requests.push(`server ${request.url}`);
      // No charset is given, so the page has to declare its own, as it must in a file.
      response.writeHead(200, { "content-type": "text/html" }).end(served);
    }).listen(0, "127.0.0.1");
    await once(server, "listening");
    faulty = await htmlOf(faultyCluster(), ["all", ...FAULTY_FLAGS]);
    return { stop: () => browser.close().finally(() => server.close()) };
  });
  afterEach(() => Promise.all(browser?.contexts().map((context) => context.close()) ?? []));

  async function open(html, options = {}) {
    served = html;
    requests = [];
    errors = [];
    const page = await browser.newPage(options);
    page.on("request", (request) => requests.push(`page ${new URL(request.url()).pathname}`));
    page.on("pageerror", ({ message }) => errors.push(message));
    page.on("console", (message) => errors.push(message.text()));
    await page.goto(`http://127.0.0.1:${server.address().port}/report`, { waitUntil: "networkidle" });
    return page;
  }
  const assertQuiet = () => assert.deepEqual([requests.toSorted(), errors], [["page /report", "server /report"], []]);
  const shownObjects = (page) => page.locator(".finding > summary > b:visible").allTextContents();
  const untilMatching = (page, counts) => page.getByRole("status").getByText(`filter: ${counts}.`).waitFor();
  const styleOf = (locator, property, pseudo) =>
    locator.evaluate((element, [name, part]) => getComputedStyle(element, part)[name], [property, pseudo]);
  const focusedLabel = (page) => page.locator(":focus").getAttribute("aria-label");

  for (const bypassCSP of [false, true]) {
    it(`makes no request${bypassCSP ? ", even where its content policy is ignored" : ""}`, async () => {
      const page = await open(faulty, { bypassCSP });
      await page.getByLabel("Text").fill("n2");
      await page.getByLabel("Text").press("Enter");
      await untilMatching(page, "2 of 18");
      await page.locator(".map .fault").hover();
      assertQuiet();
    });
  }

  it("has a content policy that stops a script which is not its own", async () => {
    const page = await open(faulty.replace("<main>", "<main><script>window.ran = true</script>"));
    assert.equal(await page.evaluate("window.ran"), undefined);
    assert.match(errors[0], /Content Security Policy/);
  });

  it("works as a file", async () => {
    const page = await browser.newPage();
    await page.goto(`file://${scratch("report.html", faulty)}`);
    await page.getByLabel("Severity").selectOption("warning");
    await untilMatching(page, "1 of 18");
  });

  describe("filters", () => {
    const filters = {
      severity: [{ Severity: "warning" }, ["pod shop/cart"]],
      rule: [{ Rule: "node-cidr-overlap" }, ["node n2", "node n3"]],
      namespace: [{ Namespace: "shop" }, ["pod shop/proxy", "pod shop/cart", "service shop/web"]],
      "the lack of a namespace": [{ Namespace: "(none)" }, ["node n2", "node n3", "node n4"]],
      "words of the evidence, in any case": [{ Text: "PROVIDED-node-ip annotation" }, ["node n4"]],
      "an address behind the line that counts the rest": [{ Text: "192.0.2.111" }, ["pod monitoring/agent-11"]],
      "several at once": [{ Severity: "error", Namespace: "shop", Text: "n1" }, ["pod shop/proxy"]],
      "a text that nothing has": [{ Text: "<b>" }, []],
    };
    for (const [name, [fields, expected]] of Object.entries(filters)) {
      it(`by ${name}, until they are cleared`, async () => {
        const page = await open(faulty);
        const atFirst = await shownObjects(page);
        for (const [label, value] of Object.entries(fields)) {
          const field = page.locator(`form [name=${label.toLowerCase()}]`);
          await (label === "Text" ? field.fill(value) : field.selectOption(value));
        }
        await untilMatching(page, `${expected.length} of 18`);
        assert.deepEqual(await shownObjects(page), expected);
        const counts = await page.locator("h3 .count:visible").allTextContents();
        assert.equal(
          counts.reduce((sum, count) => sum + Number(count), 0),
          expected.length,
        );

        await page.getByRole("button", { name: "Clear" }).click();
        await page.locator("#matches:empty").waitFor({ state: "attached" });
        assert.deepEqual(await shownObjects(page), atFirst);
      });
    }
  });

  it("can be read without JavaScript, with every finding's evidence and fix", async () => {
    const page = await open(faulty, { javaScriptEnabled: false });
    assert.equal(await page.locator("form").isVisible(), false);
    await page.getByText("3 more").click();
    for (const row of await page.locator(".finding").all()) {
      if ((await row.getAttribute("open")) === null) await row.locator("summary").click();
    }
    const text = await page.locator("body").innerText();
    const { findings } = await reportOn(faultyCluster(), ["all", ...FAULTY_FLAGS]);
    for (const { message, evidence, remedy, commands } of findings) {
      for (const part of [message, ...evidence, remedy, ...commands]) assert.ok(text.includes(part), part);
    }
    assert.match(text, /10\.244\.4\.0\/24, node n4: 0 of 253 used; has node-ip-unmatched/);
    assert.match(text, /Not checked: service-ip-allocation/);
  });

  it("shows a cell's details on hover, and marks it with a sign as well as a colour", async () => {
    const page = await open(await htmlOf(fullCalicoPool(), ["all", "--complete", ...AS_OF]), {
      javaScriptEnabled: true,
    });
    const cell = page.locator(".map .leak").first();
    assert.equal(await styleOf(cell, "content", "::after"), "none");
    await cell.hover();
    assert.equal(await styleOf(cell, "content", "::after"), '"10.244.0.128/26, node n2: 60 of 64 used; 31 leaked"');

    const signs = ["leak", "fault", "overlap"].map((mark) =>
      styleOf(page.locator(`.legend .${mark}`), "content", "::before"),
    );
    assert.deepEqual(await Promise.all(signs), ['"L"', '"!"', '"×"']);
  });

  it("can be used by keyboard alone", async () => {
    const page = await open(faulty);
    const press = async (...keys) => {
      for (const key of keys) await page.keyboard.press(key);
    };
    await page.getByLabel("Severity").focus();
    await press("w", "Tab", "Tab", "Tab", "Tab", "Tab");
    await untilMatching(page, "1 of 18");
    assert.match(await page.locator(":focus").textContent(), /^pod shop\/cart/);
    await press("Enter");
    assert.equal(await page.getByText("shop/cart reports its host").isVisible(), false);

    await press("Tab");
    assert.match(await focusedLabel(page), /^10\.244\.2\.0\/24, node n2: .*overlaps 10\.244\.2\.0\/24 \(node n3\)/);
    assert.match(await styleOf(page.locator(":focus"), "content", "::after"), /overlaps/);
    await press("ArrowLeft");
    assert.equal(await focusedLabel(page), "10.244.1.0/24, node n1: 151 of 253 used");
    await press("End", "ArrowRight");
    assert.equal(await focusedLabel(page), "10.244.255.0/24: free");
    await press("Tab");
    assert.equal(await focusedLabel(page), "10.96.0.5: service shop/web");
  });

  it("follows the dark scheme on a screen, and prints dark on white with the findings open", async () => {
    const page = await open(faulty, { colorScheme: "dark" });
    const brightness = async (property) => {
      const [red, green, blue] = (await styleOf(page.locator(".card").first(), property)).match(/\d+/g).map(Number);
      return (red + green + blue) / 3;
    };
    const closedFinding = page.getByText("The podCIDR 10.244.2.0/24 of node n3");
    assert.ok((await brightness("color")) > 200 && (await brightness("backgroundColor")) < 50);
    assert.equal(await closedFinding.isVisible(), false);

    await page.emulateMedia({ media: "print" });
    await page.evaluate('dispatchEvent(new Event("beforeprint"))');
    assert.ok((await brightness("color")) < 50 && (await brightness("backgroundColor")) === 255);
    assert.deepEqual([await closedFinding.isVisible(), await page.locator("form").isVisible()], [true, false]);
  });

  it("fits a phone", async () => {
    const page = await open(faulty, { viewport: { width: 360, height: 640 } });
    assert.equal(await page.evaluate("document.documentElement.scrollWidth"), 360);
  });

  describe("with hostile names", () => {
    const attacks = [
      `"'><img src=x onerror="window.ran=1"><x a='`,
      "</title></style></script></noscript></pre></select><script>window.ran=1</script>",
      `" onfocus="window.ran=1" autofocus tabindex="0`,
      "<!--<link rel=stylesheet href=/x>",
    ];
    const assertInert = async (page) => {
      assert.equal(await page.evaluate("window.ran"), undefined);
      assert.equal(await page.locator("img, x, [onfocus], [onerror], [autofocus]").count(), 0);
      assert.deepEqual([await page.locator("script").count(), await page.locator("link").count()], [1, 1]);
      assertQuiet();
    };

    // The content policy is off, so that these show the escaping alone to be enough.
    for (const name of attacks) {
      it(`shows ${name} as text`, async () => {
        const page = await open(await htmlOf(clusterWith(name), ["all", "--service-cidr=10.96.0.0/24", ...AS_OF]), {
          bypassCSP: true,
        });
        await page.getByLabel("Namespace").selectOption(name);
        await page.getByRole("status").getByText("filter").waitFor();
        assert.ok((await shownObjects(page)).every((object) => object.endsWith(` ${name}/${name}`)));
        assert.ok((await shownObjects(page)).length > 0);
        assert.ok((await page.locator(".map i").first().getAttribute("aria-label")).includes(name));
        await assertInert(page);
      });
    }

    it("shows them as text among the compressed findings too", async () => {
      const name = attacks.join("");
      const objects = largeFaultyCluster(600);
      objects.at(-1).metadata = { ...objects.at(-1).metadata, namespace: "z", name };
      const html = await htmlOf(objects, ["all", ...LARGE_FLAGS]);
      const page = await open(html, { bypassCSP: true });
      await page.getByLabel("Text").fill("onerror");
      await untilMatching(page, "1 of 1,202");
      assert.deepEqual(await shownObjects(page), [`pod z/${name}`]);
      await assertInert(page);

      const plain = await open(html, { javaScriptEnabled: false, bypassCSP: true });
      assert.ok((await plain.locator("noscript pre").last().textContent()).includes(name));
      assertQuiet();
    });

    it("writes characters that could hide or reorder text as escapes", async () => {
      const page = await open(await htmlOf(clusterWith(`${XML_NAME}\u202e`), ["all", ...AS_OF]));
      const text = await page.locator("body").textContent();
      assert.ok(text.includes(`node a"'<b>&amp;]]>\\u0000\\u001b\uffff\\ud800\\u202e`));
      assert.doesNotMatch(text, /[\p{Cf}\ufffd]/u);
    });
  });

  describe("of 5,000 nodes and 10,000 findings", () => {
    let html;
    before(async () => (html = await htmlOf(largeFaultyCluster(5000), ["all", ...LARGE_FLAGS])));

    it("is under 5 MB", () => assert.ok(Buffer.byteLength(html) < 5e6, `${Buffer.byteLength(html)} bytes`));

    it("draws every node, and finds the fix of the last finding", async () => {
      const page = await open(html);
      assert.deepEqual([await page.locator(".map i").count(), await page.locator(".map .fault").count()], [10_000, 20]);
      await page.getByLabel("Text").fill("node-exporter 2001:db8:17::1388");
      await untilMatching(page, "1 of 10,010");
      const row = page.locator(".finding:not([hidden])");
      await row.locator("summary").click();
      assert.match(await row.innerText(), /Fix\s+Restart the kubelet on ip-172-16-19-135\./);
      assertQuiet();
    });

    it("unpacks a rule's findings when they are opened", async () => {
      const page = await open(html);
      await page.locator(".more > summary").first().click();
      await page.locator(".more .finding").first().waitFor();
      assert.equal(await page.locator(".more").first().locator(".finding").count(), 4990);
    });

    it("lists every finding without JavaScript", async () => {
      const page = await open(html, { javaScriptEnabled: false });
      const lines = (await page.locator("noscript pre").allTextContents()).flatMap((text) => text.split("\n"));
      assert.equal(lines.length + (await page.locator(".finding").count()), 10_010);
    });
  });
});
