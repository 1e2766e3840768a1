import type { AnyModel } from "./models/catalogue.ts";

const PROVIDERS: Partial<Record<string, () => Promise<unknown>>> = {
  "anthropic-messages": () => import("@mariozechner/pi-ai/anthropic"),
  "openai-completions": () => import("@mariozechner/pi-ai/openai-completions"),
  "openai-responses": () => import("@mariozechner/pi-ai/openai-responses"),
};

/** Loads what the first request would wait for, while the user is still typing. Nothing is sent. */
export async function preloadProvider({ api }: AnyModel): Promise<void> {
  await PROVIDERS[api]?.();
  // Node loads its fetch classes on first use.
  new Headers();
}
