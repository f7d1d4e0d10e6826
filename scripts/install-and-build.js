// Lets every entry point work on a fresh clone. Plain JavaScript, as it runs before anything is installed.
import { execSync, spawnSync } from "node:child_process";
import { existsSync, lstatSync, mkdirSync, realpathSync, statSync, unlinkSync } from "node:fs";
import { join } from "node:path";
import process from "node:process";

function run(command) {
  const { status } = spawnSync(command, { shell: true, stdio: "inherit" });
  if (status !== 0) process.exit(status ?? 1);
}

/**
 * `npm install -g GIT_URL` prepares its temporary clone with a second `npm install`, which inherits the -g. That one
 * installs no build tools, and links the package's place to the clone, which is about to be deleted.
 */
function undoLinkToTemporaryClone() {
  if (!process.env._PACOTE_NO_PREPARE_) return;
  const place = join(execSync("npm root --global", { encoding: "utf8" }).trim(), process.env.npm_package_name);
  if (!existsSync(place) || !lstatSync(place).isSymbolicLink() || realpathSync(place) !== realpathSync(".")) return;
  unlinkSync(place);
  mkdirSync(place);
}

const modified = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
const isInstalled =
  process.env.npm_lifecycle_event === "prepare"
    ? existsSync("node_modules/esbuild")
    : modified("node_modules/.package-lock.json") >= modified("package-lock.json");

if (!isInstalled) run("npm ci --include=dev --ignore-scripts --global=false --location=project --dry-run=false");
run("npm run --silent build");
undoLinkToTemporaryClone();
