import { type Browser, chromium } from "playwright-core";
import { onPath, Unavailable } from "./tools.ts";

/** Starts the machine's own Chromium, headless. It can resolve no name, so it reaches nothing but loopback. */
export function startChromium(): Promise<Browser> {
  const executablePath = onPath("chromium");
  if (!executablePath) throw new Unavailable("missing chromium; run: apt-get install chromium");
  const args = ["--disable-gpu", "--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"];
  return chromium.launch({ executablePath, args });
}
