const PROXY_VARIABLES = ["HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "http_proxy"];

let installed: Promise<void> | undefined;

/** Makes `fetch` honour the proxy variables, which Node ignores. Says whether a proxy is set. */
export async function honourProxy(): Promise<boolean> {
  if (!PROXY_VARIABLES.some((name) => process.env[name])) return false;
  installed ??= import("./proxy-dispatcher.ts").then(({ installProxyDispatcher }) => installProxyDispatcher());
  await installed;
  return true;
}
