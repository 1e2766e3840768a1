// npm runs this to build a checkout, a tarball and an install from a git URL.
import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const root = fileURLToPath(new URL("..", import.meta.url));

// In a global install from git, npm passes --global on to its own install in the clone, which so gets no packages.
if (!existsSync(join(root, "node_modules", "esbuild"))) {
  const here = ["--global=false", "--location=project", "--prefix", root];
  const args = ["ci", ...here, "--include=dev", "--include=optional", "--ignore-scripts", "--no-audit", "--no-fund"];
  execFileSync(process.execPath, [process.env.npm_execpath, ...args], { cwd: root, stdio: ["ignore", 2, 2] });
}
await import("./build.mjs");
