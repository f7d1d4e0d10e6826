import js from "@eslint/js";
import { defineConfig } from "eslint/config";
import tseslint from "typescript-eslint";

// Data flows one way: a folder imports only from the ones before it.
const layers = [
  "address",
  "util",
  "resources",
  "model",
  "advice",
  "replay",
  "facts",
  "connections",
  "inputs",
  "rules",
  "inspect",
  "queries",
  "sources",
  "output",
  "cli",
];
const allowedImports = (layer) =>
  layer === "sources" ? ["address", "util", "resources", "model"] : layers.slice(0, layers.indexOf(layer));
const pureLayers = layers.slice(0, layers.indexOf("sources"));

function layerRules(layer) {
  const barred = layers.filter((other) => other !== layer && !allowedImports(layer).includes(other));
  const patterns = barred.map((other) => ({
    regex: `^(\\.\\./)+${other}/`,
    message: `${layer}/ may not import from ${other}/; see docs/contributing/architecture.md.`,
  }));
  const isPure = pureLayers.includes(layer);
  if (isPure) patterns.push({ regex: "^node:(?!crypto$)", message: `${layer}/ does no I/O.` });
  return {
    files: [`src/${layer}/**`],
    rules: {
      "no-restricted-imports": ["error", { patterns }],
      ...(isPure && {
        "no-restricted-globals": ["error", "process", "console", "fetch"],
        "no-restricted-properties": ["error", { object: "Date", property: "now", message: "Use the snapshot's time." }],
      }),
    },
  };
}

export default defineConfig(
  { ignores: ["dist", "release", ".cache"] },
  js.configs.recommended,
  { files: ["**/*.{ts,tsx}"], extends: [tseslint.configs.recommended] },
  {
    files: ["src/**/*.{ts,tsx}", "scripts/**/*.ts", "test/cluster/**/*.ts"],
    extends: [tseslint.configs.strictTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      "@typescript-eslint/explicit-function-return-type": ["error", { allowExpressions: true }],
      "@typescript-eslint/no-confusing-void-expression": ["error", { ignoreArrowShorthand: true }],
      "@typescript-eslint/restrict-template-expressions": ["error", { allowNumber: true }],
    },
  },
  layers.map(layerRules),
);
