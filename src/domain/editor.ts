/**
 * The attached editor's buffers. A method is absent when the editor did not declare it.
 * Both reject with the editor's own error, or as soon as the signal aborts.
 */
export interface Editor {
  read?(path: string, signal: AbortSignal): Promise<string>;
  write?(path: string, text: string, signal: AbortSignal): Promise<void>;
}
