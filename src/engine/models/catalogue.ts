import type { Home } from "../../config/home.ts";
import { Failure } from "../../domain/failure.ts";
import { clip, didYouMean } from "../../domain/text.ts";
import { type Access, accessTo } from "./access.ts";
import { keyVariablesOf } from "./key-variables.ts";
import { type AnyModel, hasKnownPrice, referenceOf } from "./model.ts";
import { MODELS_FILE, type ModelFiles, readModelFiles } from "./model-files.ts";
import { isOwnServer, modelsOf } from "./provider-models.ts";
import { BUILT_IN, providerName, signInHint } from "./providers.ts";

export { type AnyModel, clampThinking, hasKnownPrice, referenceOf, thinkingLevelsOf } from "./model.ts";
export { providerName, signInHint } from "./providers.ts";

/** Reads auth.json and models.json afresh, so that a sign-in needs no restart. */
export async function loadCatalogue(home: Home): Promise<Catalogue> {
  return new Catalogue(await readModelFiles(home));
}

/** The models that Brigade knows, and which of them have credentials. */
export class Catalogue {
  /** Only models with credentials, the default first. */
  readonly available: AnyModel[];
  readonly warnings: string[];
  /** Every environment variable that holds a provider's key, set or not. Commands never see them. */
  readonly keyVariables: string[];
  readonly #files: ModelFiles;
  readonly #access: Map<string, Access>;

  constructor(files: ModelFiles) {
    const providers = new Set([...BUILT_IN.keys(), ...files.entries.keys()]);
    this.#files = files;
    this.#access = new Map([...providers].map((provider) => [provider, accessTo(provider, files)]));
    this.available = [...providers]
      .filter((provider) => this.#access.get(provider)?.source)
      .sort((a, b) => this.#rank(a) - this.#rank(b))
      .flatMap((provider) => this.#modelsOf(provider));
    const passedOver = [...this.#access.values()].flatMap((access) => access.passedOver);
    this.warnings = [...files.warnings, ...this.#idleEntries(), ...passedOver];
    this.keyVariables = keyVariablesOf(files);
  }

  /** An available model by `provider/id`, or by its id alone. */
  find(reference: string): AnyModel | undefined {
    const named = this.#named(reference);
    // "openai/gpt-5.4" is also an id at the gateways, but code must not go to a vendor that the user did not name.
    if (named) return this.available.find((model) => referenceOf(model) === referenceOf(named));
    return withId(this.available, reference);
  }

  require(reference: string): AnyModel {
    const found = this.find(reference);
    if (found) return found;

    const all = [...this.#access.keys()].flatMap((provider) => this.#modelsOf(provider));
    const known = this.#named(reference) ?? withId(all, reference);
    if (known) throw noCredentials(known, this.#access.get(known.provider)?.passedOver ?? []);

    const spellings = (models: AnyModel[]): string[] => models.flatMap((model) => [referenceOf(model), model.id]);
    const suggestion = didYouMean(reference, spellings(this.available)) || didYouMean(reference, spellings(all));
    const example = referenceOf(this.available[0] ?? { provider: "anthropic", id: "claude-opus-4-7" });
    const wayOut = suggestion || ` Name one as provider/id, such as ${example}, or add it to ${MODELS_FILE}.`;
    throw new Failure("bad-input", `There is no model "${clip(reference, 100)}".${wayOut}`);
  }

  best(): AnyModel {
    const [best] = this.available;
    if (best) return best;
    const wayOut = "Run `brigade login`, or set a provider's key, such as ANTHROPIC_API_KEY or OPENAI_API_KEY.";
    throw new Failure("sign-in", ["No model has credentials.", wayOut, ...this.warnings].join(" "));
  }

  /** A cheaper model of the same provider for side calls, or else the model itself. Its window may be smaller. */
  cheapBeside(model: AnyModel): AnyModel {
    if (isOwnServer(this.#files.entries.get(model.provider))) return model;
    const id = BUILT_IN.get(model.provider)?.cheap;
    const cheap = this.available.find((other) => other.provider === model.provider && other.id === id);
    if (!cheap) return model;
    const saves = hasKnownPrice(cheap) ? cheap.cost.input < model.cost.input : !hasKnownPrice(model);
    return saves ? cheap : model;
  }

  #modelsOf(provider: string): AnyModel[] {
    return modelsOf(provider, this.#files.entries.get(provider));
  }

  #named(reference: string): AnyModel | undefined {
    const text = reference.trim();
    return [...this.#access.keys()]
      .filter((provider) => text.toLowerCase().startsWith(`${provider.toLowerCase()}/`))
      .map((provider) => withId(this.#modelsOf(provider), text.slice(provider.length + 1)))
      .find((model) => model !== undefined);
  }

  #rank(provider: string): number {
    if (provider === "anthropic") return 0;
    if (!BUILT_IN.has(provider)) return 1;
    if (isOwnServer(this.#files.entries.get(provider))) return 2;
    const chosen = this.#files.stored.has(provider) || this.#files.entries.has(provider);
    return BUILT_IN.get(provider)?.ambient && !chosen ? 4 : 3;
  }

  /** Parts of models.json that change nothing, which is most often a slip in a name. */
  #idleEntries(): string[] {
    return [...this.#files.entries].flatMap(([provider, entry]) => {
      const ids = this.#modelsOf(provider).map((model) => model.id);
      if (ids.length === 0) {
        return `${MODELS_FILE}: "${provider}" lists no models, and is ignored.${didYouMean(provider, [...BUILT_IN.keys()])}`;
      }
      return Object.keys(entry.modelOverrides ?? {})
        .filter((id) => !ids.includes(id))
        .map((id) => `${MODELS_FILE}: "${provider}" has no model "${id}" to override.${didYouMean(id, ids)}`);
    });
  }
}

function withId(models: AnyModel[], id: string): AnyModel | undefined {
  const loose = id.trim().toLowerCase();
  return models.find((model) => model.id === id) ?? models.find((model) => model.id.toLowerCase() === loose);
}

export function noCredentials(model: AnyModel, passedOver: string[]): Failure {
  const cause = `${referenceOf(model)} needs credentials for ${providerName(model.provider)}.`;
  return new Failure("sign-in", [cause, signInHint(model.provider), ...passedOver].join(" "));
}
