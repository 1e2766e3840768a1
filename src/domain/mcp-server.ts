/** How to reach an MCP server, whether the editor or a settings file named it. */
export type McpServerSpec = { name: string } & (
  | { transport: "stdio"; command: string; args: string[]; env: Record<string, string> }
  | { transport: "http" | "sse"; url: string; headers: Record<string, string> }
);
