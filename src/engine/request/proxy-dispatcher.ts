import { EnvHttpProxyAgent, setGlobalDispatcher } from "undici";

/** Without `NO_PROXY`, a server on this machine is reached directly: a proxy could not reach it. */
export function installProxyDispatcher(): void {
  const noProxy = process.env.no_proxy ?? process.env.NO_PROXY ?? "localhost,127.0.0.1,[::1]";
  setGlobalDispatcher(new EnvHttpProxyAgent({ noProxy }));
}
