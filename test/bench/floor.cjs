// The least that an agent on Node can take: one constant answers both initialize and session/new.
process.stdin.on("data", (line) => {
  const result = { protocolVersion: 1, sessionId: "floor" };
  process.stdout.write(`${JSON.stringify({ jsonrpc: "2.0", id: JSON.parse(line).id, result })}\n`);
});
