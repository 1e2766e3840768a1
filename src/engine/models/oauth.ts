import { getOAuthProvider, type OAuthLoginCallbacks } from "@mariozechner/pi-ai/oauth";
import { AuthStorage, type AuthStorageBackend } from "@mariozechner/pi-coding-agent";
import type { Home } from "../../config/home.ts";
import { Failure, messageOf } from "../../domain/failure.ts";
import { clip, oneLine } from "../../domain/text.ts";
import { honourProxy } from "../request/proxy.ts";
import type { AnyModel } from "./model.ts";
import { readStored } from "./model-files.ts";
import { BUILT_IN, providerName } from "./providers.ts";

/** Gives the access token, after a refresh if it has expired. A failed refresh leaves the stored sign-in as it was. */
export async function authorizeWithOAuth(model: AnyModel, home: Home): Promise<{ model: AnyModel; apiKey: string }> {
  const { provider } = model;
  await honourProxy();
  const storage = AuthStorage.fromStorage(await backendFor(provider, home));
  const apiKey = await storage.getApiKey(provider);
  const [error] = storage.drainErrors();
  if (error instanceof Failure) throw error;

  const credential = storage.get(provider);
  if (apiKey === undefined || credential?.type !== "oauth") {
    const cause = `The sign-in to ${providerName(provider)} has expired and could not be renewed.`;
    throw new Failure(
      "sign-in",
      `${cause} If you are offline, try again later. Otherwise run \`brigade login ${provider}\`.`,
    );
  }
  const [adjusted = model] = getOAuthProvider(provider)?.modifyModels?.([model], credential) ?? [];
  return { model: adjusted, apiKey };
}

/** Pi's own backend creates and locks the file to read it, knows no comments, and writes in place. */
async function backendFor(provider: string, home: Home): Promise<AuthStorageBackend> {
  const snapshot = JSON.stringify(Object.fromEntries(await readStored(home)));
  return {
    withLock: (read) => read(snapshot).result,
    async withLockAsync<T>(refresh: (current: string) => Promise<{ result: T; next?: string }>): Promise<T> {
      const { changeCredentials } = await import("./credential-store.ts");
      let result: T | undefined;
      await changeCredentials(home, async (stored) => {
        const refreshed = await refresh(JSON.stringify(stored));
        result = refreshed.result;
        return refreshed.next === undefined ? {} : { [provider]: JSON.parse(refreshed.next)[provider] };
      });
      return result as T;
    },
  };
}

/** Runs the provider's browser sign-in, and stores the result. */
export async function signInWithOAuth(provider: string, callbacks: OAuthLoginCallbacks, home: Home): Promise<void> {
  const flow = BUILT_IN.get(provider)?.browser ? getOAuthProvider(provider) : undefined;
  if (!flow) throw new Failure("bad-input", `${providerName(provider)} has no browser sign-in. Use an API key.`);
  await honourProxy();
  const tokens = await flow.login(callbacks).catch((error: unknown) => {
    if (error instanceof Failure) throw error;
    const cause = clip(oneLine(messageOf(error)), 300).replace(/\.$/, "");
    throw new Failure("sign-in", `The sign-in to ${providerName(provider)} failed: ${cause}. Nothing was saved.`, {
      cause: error,
    });
  });
  const { saveCredential } = await import("./credential-store.ts");
  await saveCredential(provider, { type: "oauth", ...tokens }, home);
}
