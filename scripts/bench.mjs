// Node 20 cannot run TypeScript, so the benchmark is bundled first. It lies two folders down, as its sources do.
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

const bundle = new URL("../.bench/bundle/main.mjs", import.meta.url);
await build({
  entryPoints: [fileURLToPath(new URL("../test/bench/main.ts", import.meta.url))],
  outfile: fileURLToPath(bundle),
  bundle: true,
  platform: "node",
  format: "esm",
  packages: "external",
  logLevel: "error",
});
await import(bundle);
