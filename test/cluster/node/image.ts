import { createHash } from "node:crypto";
import { copyFileSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { must } from "../processes.ts";

/** The cluster's only image. It serves as the pod sandbox and as every workload, and sleeps unless given a command. */
export const IMAGE = "localhost/busybox:1";
export const BUSYBOX = "/bin/busybox";

/** Writes the image as an archive that containerd imports, so that nothing is ever pulled. */
export async function buildImage(directory: string): Promise<string> {
  const bin = join(directory, "root", "bin");
  mkdirSync(bin, { recursive: true });
  copyFileSync(BUSYBOX, join(bin, "busybox"));
  for (const applet of ["sh", "sleep", "true"]) symlinkSync("busybox", join(bin, applet));
  await must(["tar", "-C", "root", "-cf", "layer.tar", "."], { cwd: directory });

  const digest = createHash("sha256")
    .update(readFileSync(join(directory, "layer.tar")))
    .digest("hex");
  const config = {
    architecture: process.arch === "x64" ? "amd64" : process.arch,
    os: "linux",
    config: { Env: ["PATH=/bin"], Cmd: ["sleep", "2147483647"] },
    rootfs: { type: "layers", diff_ids: [`sha256:${digest}`] },
  };
  writeFileSync(join(directory, "config.json"), JSON.stringify(config));
  writeFileSync(
    join(directory, "manifest.json"),
    JSON.stringify([{ Config: "config.json", RepoTags: [IMAGE], Layers: ["layer.tar"] }]),
  );
  await must(["tar", "-cf", "image.tar", "manifest.json", "config.json", "layer.tar"], { cwd: directory });
  return join(directory, "image.tar");
}
