const PROXY_VARIABLES = ["HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "http_proxy"];

let installed: Promise<void> | undefined;

/** Makes `fetch` honour the proxy variables, which Node ignores. Says whether a proxy is set. */
export async function honourProxy(): Promise<boolean> {
  if (!PROXY_VARIABLES.some((name) => process.env[name])) return false;
  installed ??= import("undici").then(({ EnvHttpProxyAgent, setGlobalDispatcher }) => {
    const noProxy = process.env.no_proxy ?? process.env.NO_PROXY ?? "localhost,127.0.0.1,[::1]";
    setGlobalDispatcher(new EnvHttpProxyAgent({ noProxy }));
  });
  await installed;
  return true;
}
