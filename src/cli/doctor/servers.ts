import { withTilde } from "../../config/home.ts";
import type { McpServerSpec } from "../../domain/mcp-server.ts";
import { listed, plural } from "../../domain/text.ts";
import { honourProxy } from "../../engine/request/proxy.ts";
import { findLanguageServers } from "../../lsp/discovery.ts";
import { serverChoices } from "../../lsp/server-choices.ts";
import { checkServer } from "../../mcp/check.ts";
import { serverSpecs } from "../../mcp/specs.ts";
import { type Finding, failed, ok, type Site, skipped, TRUST_FIX, warning } from "./finding.ts";

const START_SECONDS = 30;
const MCP_SETTING = "mcpServers.";

/** Nobody needs every language, so only a missing server that a setting names is a failure. */
export async function checkLanguageServers({ settings, trust, workspace, shell }: Site): Promise<Finding[]> {
  const { languageServers } = settings;
  const site = { workspace, env: await shell.environment(), trusted: trust.answer === "trusted" };
  const configured = serverChoices(languageServers).flatMap((choice) => (choice.configured ? choice.name : []));
  const findings: Finding[] = [];
  const absent: string[] = [];
  for (const { name, status, program } of findLanguageServers(languageServers, site)) {
    if (status === "found") findings.push(ok(`${name}: found, not started (${withTilde(program)})`));
    else if (status === "needs-trust")
      findings.push(warning(`${name}: ${withTilde(program)} runs only in a trusted workspace.`, TRUST_FIX));
    else if (configured.includes(name)) {
      const detail = program ? `${name}: ${program} was not found.` : `${name} has no "command".`;
      findings.push(failed(detail, `Install it, or correct languageServers.${name} in the settings.`));
    } else absent.push(`${name} (${program})`);
  }
  if (absent.length > 0) findings.push(skipped(`Not installed: ${listed(absent)}.`));
  return findings.length > 0 ? findings : [skipped("All are turned off.")];
}

/** The settings of an untrusted workspace never reach `site.settings`, so its servers cannot be started here. */
export async function checkMcpServers(site: Site): Promise<Finding[]> {
  const { settings, trust } = site;
  const { specs, problems } = serverSpecs([], settings.mcpServers, process.env);
  const held = Object.keys(trust.answer === "trusted" ? {} : trust.loosening)
    .filter((name) => name.startsWith(MCP_SETTING))
    .map((name) => warning(`${name.slice(MCP_SETTING.length)}: not started in an untrusted workspace.`, TRUST_FIX));
  const findings = [
    ...problems.map((problem) => failed(problem, "Correct its entry under mcpServers.")),
    ...(await Promise.all(specs.map((spec) => tryServer(spec, site)))),
    ...held,
  ];
  return findings.length > 0 ? findings : [skipped("None in the settings. Those that an editor passes are not seen.")];
}

async function tryServer(spec: McpServerSpec, { home, workspace, shell }: Site): Promise<Finding> {
  const { name } = spec;
  const host = { home, workspace, environment: () => shell.environment(), honourProxy };
  const { state, problem, tools, leftOut } = await checkServer(spec, host, AbortSignal.timeout(START_SECONDS * 1000));
  if (state === "needs sign-in") return warning(`${name} needs a sign-in.`, `Run /mcp login ${name} in a thread.`);
  if (state !== "ready") {
    const cause = problem ?? `It gave no answer in ${START_SECONDS} seconds.`;
    return failed(`${name}: ${cause}`, `Correct mcpServers.${name}, or give it "disabled": true.`);
  }
  const detail = `${name}: connected, with ${plural(tools.length, "tool")}.`;
  if (leftOut.length === 0) return ok(detail);
  const odd = listed(leftOut.map((tool) => `${tool.name} (${tool.reason})`));
  return warning(`${detail} Left out: ${odd}.`, "Update the server, or tell its authors.");
}
