import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { must, SYSTEM_PATH } from "../processes.ts";
import { onPath, Unavailable } from "../tools.ts";

/** The C libraries whose resolvers the clients use, each with its compiler. */
const COMPILERS = { glibc: "gcc", musl: "musl-gcc" };
export const C_LIBRARIES = Object.keys(COMPILERS);

/** Builds `serve`, `dial-glibc` and `dial-musl` in a folder. They are static, so they run in any pod that mounts it. */
export async function compilePrograms(directory: string): Promise<void> {
  const missing = Object.values(COMPILERS).filter((compiler) => !onPath(compiler, SYSTEM_PATH));
  if (missing.length > 0)
    throw new Unavailable(`missing ${missing.join(", ")}; run: apt-get install gcc libc6-dev musl-tools`);
  mkdirSync(directory, { recursive: true });
  const compile = (compiler: string, source: string, program: string): Promise<string> =>
    must([compiler, "-static", "-o", join(directory, program), join(import.meta.dirname, source)], {
      env: { PATH: SYSTEM_PATH },
    });
  await compile(COMPILERS.musl, "serve.c", "serve");
  for (const [library, compiler] of Object.entries(COMPILERS)) await compile(compiler, "dial.c", `dial-${library}`);
}
