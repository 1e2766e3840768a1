import { foldName } from "../domain/paths.ts";

/** Files and folders that steer an agent, or that git, an editor, a shell or CI runs by itself. */
export const PROTECTED_NAMES: readonly string[] = [
  ...[
    ".brigade",
    "BRIGADE.md",
    "AGENTS.md",
    "CLAUDE.md",
    ".rules",
    ".mcp.json",
    ".claude",
    ".agents",
    ".cursor",
    ".cursorrules",
  ],
  ...[
    ".git",
    ".gitconfig",
    ".gitmodules",
    ".githooks",
    ".husky",
    ".pre-commit-config.yaml",
    "lefthook.yml",
    ".lefthook.yml",
    ".hg",
  ],
  ...[".vscode", ".zed", ".idea", ".devcontainer", ".devcontainer.json"],
  ...[".envrc", ".bashrc", ".bash_profile", ".bash_login", ".profile", ".zshrc", ".zshenv", ".zprofile", ".ssh"],
  ...[".github/workflows", ".gitlab-ci.yml", ".circleci"],
];

const NEEDLES = PROTECTED_NAMES.map((name) => `/${name.toLowerCase()}/`);

/** By name, at any depth and in any case, with the spellings that Windows and macOS take for the same name. */
export function isProtectedName(path: string): boolean {
  const segments = foldName(path).split(/[\\/]/);
  const plain = `/${segments.map((segment) => segment.replace(/[. ]{0,255}(:.*)?$/s, "")).join("/")}/`;
  return NEEDLES.some((needle) => plain.includes(needle));
}

/** Whether the path is itself such a file or folder, wherever it lies. */
export function endsInProtectedName(path: string): boolean {
  const plain = `${foldName(path)}/`;
  return NEEDLES.some((needle) => plain.endsWith(needle));
}
