import { join } from "node:path";
import { homeRoot } from "../config/home-root.ts";
import { CodeCache } from "./code-cache.ts";
import { loadChunk } from "./load-chunk.ts";

// Node ignores this signal, so that a write past a size limit fails as an error. The exit hook that comes with
// `proper-lockfile` makes it fatal again unless another listener is there.
process.on("SIGXFSZ", () => {});

loadChunk(join(__dirname, "chunks", "main.cjs"), new CodeCache(join(homeRoot(), "cache", "code")));
