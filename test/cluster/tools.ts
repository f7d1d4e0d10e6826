import { existsSync, writeFileSync } from "node:fs";
import { rm } from "node:fs/promises";
import { delimiter, join, resolve } from "node:path";
import { run } from "./processes.ts";

export const PROJECT_ROOT = resolve(import.meta.dirname, "../..");
export const DEFAULT_RELEASE = "1.34.3";
/** The apiservers that the client is tested against. */
export const RELEASES = ["1.21.2", "1.29.4", DEFAULT_RELEASE];

/** This machine cannot run a tier of tests. The message says why, and what to do. */
export class Unavailable extends Error {}

export function onPath(program: string, path: string = process.env.PATH ?? ""): string | undefined {
  return path
    .split(delimiter)
    .map((directory) => join(directory, program))
    .find((candidate) => existsSync(candidate));
}

/** The path of etcd or a Kubernetes program: from KUBEBUILDER_ASSETS if it is there, or else from conda-forge. */
export async function tool(name: string, release: string = DEFAULT_RELEASE): Promise<string> {
  const assets = process.env.KUBEBUILDER_ASSETS;
  if (assets && release === DEFAULT_RELEASE && existsSync(join(assets, name))) return resolve(assets, name);
  const packages = ["server", "node", "client"].map((part) => `kubernetes-${part}=${release}`);
  return join(await condaEnvironment(`kubernetes-${release}`, [...packages, "etcd=3.4.16"]), "bin", name);
}

const environments = new Map<string, Promise<string>>();

/** Installs conda-forge packages into .cache, once. */
export function condaEnvironment(name: string, packages: readonly string[]): Promise<string> {
  const environment = environments.get(name) ?? install(join(PROJECT_ROOT, ".cache", name), packages);
  environments.set(name, environment);
  return environment;
}

async function install(prefix: string, packages: readonly string[]): Promise<string> {
  const marker = join(prefix, ".complete");
  if (existsSync(marker)) return prefix;
  const installer = ["micromamba", "mamba", "conda"].map((name) => onPath(name)).find(Boolean);
  if (!installer) throw new Unavailable(`fetching ${packages.join(", ")} needs micromamba, mamba or conda on PATH`);
  await rm(prefix, { recursive: true, force: true });
  const channel = ["--override-channels", "-c", "conda-forge"];
  const { code, stderr } = await run([installer, "create", "-y", "-q", "-p", prefix, ...channel, ...packages]);
  if (code !== 0) throw new Unavailable(`could not fetch ${packages.join(", ")}: ${stderr.trim().slice(-500)}`);
  writeFileSync(marker, "");
  return prefix;
}
