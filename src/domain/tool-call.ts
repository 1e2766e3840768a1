import type { ImageContent } from "@mariozechner/pi-ai";
import type { ToolKind } from "./action.ts";

/** What is known of a call as soon as the model names the tool. The id is unique in its thread. */
export interface ToolCallRef {
  id: string;
  name: string;
  kind: ToolKind;
  /** A verb for the tile until the action is known, such as "Edit". */
  label: string;
  /** What follows the verb: the call's main argument, as far as it has arrived. */
  subject?: string;
}

export interface CommandExit {
  code: number | null;
  signal: string | null;
}

export interface ToolOutcome {
  /** What the model is told. Tools keep it bounded. */
  text: string;
  /** More for the model, which the tile does not show. */
  aside?: string;
  images?: ImageContent[];
  failed?: boolean;
  exit?: CommandExit;
  /** The user has the next word: no further call runs, and the model is not asked again. */
  endsTurn?: boolean;
}
