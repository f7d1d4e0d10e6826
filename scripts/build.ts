// Builds dist/, which bin/ runs on an installed Node.
import { rm, writeFile } from "node:fs/promises";
import { bundle } from "./bundle.ts";
import { bundledNotices, NOTICES_FILE } from "./notices.ts";

await rm("dist", { recursive: true, force: true });
await writeFile(`dist/${NOTICES_FILE}`, bundledNotices(await bundle("dist/main.cjs")));
