/** Opens a stored thread in a new agent process, as an editor's history does. */
export async function reopen(launch, sessionId, cwd, { method = "session/load", params = {}, ...options } = {}) {
  const editor = await launch({ ...options, until: "initialized" });
  return editor.loadSession(sessionId, cwd, method, params);
}

export function threadFile(home, sessionId) {
  return home.list("sessions").find((name) => name.endsWith(`${sessionId}.jsonl`));
}
