import { fileURLToPath } from "node:url";
import { build } from "esbuild";

/** Imports one of the project's TypeScript modules, which Node 20 cannot do by itself. */
export async function importSource(path) {
  const { outputFiles } = await build({
    entryPoints: [fileURLToPath(new URL(`../${path}`, import.meta.url))],
    bundle: true,
    platform: "node",
    format: "esm",
    minify: true,
    write: false,
  });
  return import(`data:text/javascript;base64,${Buffer.from(outputFiles[0].contents).toString("base64")}`);
}
