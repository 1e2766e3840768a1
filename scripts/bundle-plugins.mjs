import { readFile } from "node:fs/promises";
import { dirname } from "node:path";

const resolveAsUsual = (build, { path, importer, resolveDir, kind }) =>
  build.resolve(path, { importer, resolveDir, kind, pluginData: { asUsual: true } });

/**
 * Pi's packages do not declare `sideEffects`, so one named import would bring in their TUI and extension loader.
 * Only the module that registers the providers really has an effect.
 */
export const piWithoutSideEffects = {
  name: "pi-without-side-effects",
  setup(build) {
    build.onResolve({ filter: /^(@mariozechner\/pi-|\.)/ }, async (args) => {
      const intoPi = args.path.startsWith("@") || /@mariozechner[\\/]pi-[^\\/]+[\\/]dist/.test(args.importer);
      if (args.pluginData?.asUsual || !intoPi) return undefined;
      const { path, errors } = await resolveAsUsual(build, args);
      return errors.length > 0 ? { errors } : { path, sideEffects: path.endsWith("register-builtins.js") };
    });
  },
};

/** A copy of zod shared with the providers' SDKs would keep all of zod, and load it before `initialize`. */
export const ownZodForAcp = {
  name: "own-zod-for-acp",
  setup(build) {
    const namespace = "acp-zod";
    build.onResolve({ filter: /^(zod|\.)/ }, async (args) => {
      const fromAcp = args.path.startsWith("zod") && args.importer.includes("@agentclientprotocol");
      if (args.pluginData?.asUsual || !(fromAcp || args.namespace === namespace)) return undefined;
      const { path, errors } = await resolveAsUsual(build, args);
      return errors.length > 0 ? { errors } : { path, namespace, sideEffects: false };
    });
    build.onLoad({ filter: /./, namespace }, async ({ path }) => ({
      contents: await readFile(path),
      resolveDir: dirname(path),
    }));
  },
};
