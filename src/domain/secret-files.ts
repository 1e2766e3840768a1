import { foldName } from "./paths.ts";

const SECRET_NAMES = [
  /^\.env([._-].*|rc)?$|\.env$|^\.dev\.vars(\..+)?$/s,
  /^id_(rsa|dsa|ecdsa|ed25519)([_-][^.]*)?$/,
  /\.(pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx|tfstate|tfvars|tfvars\.json)$/,
  /^([._]netrc|\.npmrc|\.pypirc|\.pgpass|\.my\.cnf|\.htpasswd|\.git-credentials|\.vault-token)$/,
  /^\.?(secrets?|credentials)\.(json|ya?ml|toml|ini|properties)$/,
  /^(service[_-]?account|client_secret).*\.json$/,
];

const SECRET_PLACES = [
  /\/\.ssh\/(?!(config|known_hosts|authorized_keys)$)./,
  /\/\.gnupg\/./,
  /\/(\.aws\/credentials|\.kube\/config|\.docker\/config\.json|gh\/hosts\.yml|\.cargo\/credentials)$/,
  /\/gcloud\/(application_default_credentials\.json|(credentials|access_tokens)\.db)$/,
  /\/\.brigade\/(auth|models)\.json[^/]*$/,
  /\/mcp-auth\/[^/]*-[\da-f]{24}\.json[^/]*$/,
  /^\/proc\/.+\/environ$/,
];

const MADE_FOR_SHARING =
  /(^|[._-])(example|sample|template|tmpl|tpl|dist|defaults|schema)(\.(env|json|ya?ml|toml|tfvars))?$|\.(pub|md|d\.ts)$/;

/** Whether a file's name says that it holds credentials. Case is ignored, as many file systems ignore it. */
export function isSecretFile(path: string): boolean {
  const segments = foldName(path).split(/[\\/]/);
  // Windows opens ".env." and ".env::$DATA" as ".env", and a backup holds what its original did.
  const name = (segments.pop() ?? "").replace(/::\$data$/, "").replace(/(\.(bak|backup|old|orig))?[. ~]{0,255}$/, "");
  if (MADE_FOR_SHARING.test(name)) return false;
  const place = `${segments[0] === "" ? "" : "/"}${[...segments, name].join("/")}`;
  return SECRET_NAMES.some((secret) => secret.test(name)) || SECRET_PLACES.some((secret) => secret.test(place));
}
