import { cpSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { archiveName, PROGRAM, thisPlatform } from "../../scripts/release/platform.ts";
import { must, SYSTEM_PATH } from "../cluster/processes.ts";
import { onPath, Unavailable } from "../cluster/tools.ts";

const IMAGE = "localhost/kubectl-network-inspect:local";
const BASE = "localhost/base:1";

export function requireBuildah() {
  if (!onPath("buildah", SYSTEM_PATH)) throw new Unavailable("missing buildah; run: apt-get install buildah");
}

/**
 * Builds the example's Containerfile from a release archive, and gives the image as an archive. Tests pull nothing, so
 * the base is made of the libraries that the executable loads on this machine.
 */
export async function buildMonitoringImage(directory) {
  const context = join(directory, "context");
  const base = join(directory, "base");
  mkdirSync(context, { recursive: true });
  await must(["npm", "run", "--ignore-scripts", "package", "--", "--out", directory]);
  await must(["tar", "-C", context, "-xzf", join(directory, archiveName(thisPlatform()))]);
  for (const [library] of (await must(["ldd", join(context, PROGRAM)])).matchAll(/\/\S+/g)) {
    cpSync(library, join(base, "root", library), { dereference: true });
  }
  writeFileSync(join(base, "Containerfile"), "FROM scratch\nCOPY root /\n");

  const storage = [
    "--storage-driver=vfs",
    `--root=${join(directory, "images")}`,
    `--runroot=${join(directory, "run")}`,
  ];
  const buildah = (...args) => must(["buildah", ...storage, ...args]);
  const build = (...args) => buildah("build", "--pull-never", "--isolation=chroot", ...args);
  await build("-t", BASE, base);
  await build("-t", IMAGE, `--build-arg=BASE=${BASE}`, "-f", "examples/monitoring/Containerfile", context);
  const archive = join(directory, "image.tar");
  await buildah("push", IMAGE, `docker-archive:${archive}:${IMAGE}`);
  return archive;
}
