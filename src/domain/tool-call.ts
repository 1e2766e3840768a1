import type { ImageContent } from "@mariozechner/pi-ai";
import type { ToolKind } from "./action.ts";

/** What is known of a call as soon as the model names the tool. The id is unique in its thread. */
export interface ToolCallRef {
  id: string;
  name: string;
  kind: ToolKind;
  /** A verb for the tile until the action is known, such as "Edit". */
  label: string;
}

export interface CommandExit {
  code: number | null;
  signal: string | null;
}

export interface ToolOutcome {
  /** What the model is told. Tools keep it bounded. */
  text: string;
  images?: ImageContent[];
  failed?: boolean;
  exit?: CommandExit;
}
