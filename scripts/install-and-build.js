// Installs the dependencies if need be and builds, so that every npm script works on a fresh clone.
// It is plain JavaScript because it runs before anything is installed.
import { execSync, spawnSync } from "node:child_process";
import { existsSync, lstatSync, mkdirSync, realpathSync, statSync, unlinkSync } from "node:fs";
import { join } from "node:path";
import process from "node:process";

function run(command) {
  const { status } = spawnSync(command, { shell: true, stdio: "inherit" });
  if (status !== 0) process.exit(status ?? 1);
}

/**
 * `npm install -g GIT_URL` prepares its temporary clone with a second `npm install`, which inherits the -g. The second
 * install replaces the package's global folder by a link to the clone, which npm is about to delete. This puts an empty
 * folder back, for the first install to fill.
 */
function undoLinkToTemporaryClone() {
  if (!process.env._PACOTE_NO_PREPARE_) return;
  const globalFolder = join(execSync("npm root --global", { encoding: "utf8" }).trim(), process.env.npm_package_name);
  if (
    !existsSync(globalFolder) ||
    !lstatSync(globalFolder).isSymbolicLink() ||
    realpathSync(globalFolder) !== realpathSync(".")
  )
    return;
  unlinkSync(globalFolder);
  mkdirSync(globalFolder);
}

const modifiedAt = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
// npm runs `prepare` as part of an install, so there it is enough to see whether that install brought the build tools.
const isInstalled =
  process.env.npm_lifecycle_event === "prepare"
    ? existsSync("node_modules/esbuild")
    : modifiedAt("node_modules/.package-lock.json") >= modifiedAt("package-lock.json");

if (!isInstalled) run("npm ci --include=dev --ignore-scripts --global=false --location=project --dry-run=false");
run("npm run --silent build");
undoLinkToTemporaryClone();
