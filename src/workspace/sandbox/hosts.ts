const PATTERN = /^(\*\.)?([^\s/:*@?#]+|\[[\da-f:.]+\])(?::(\d+))?$/i;

export function isHostPattern(pattern: string): boolean {
  return PATTERN.test(pattern) && URL.canParse(`http://${pattern.replace("*.", "")}`);
}

/** `example.com` is that host, `*.example.com` its subdomains, and either may name one port. */
export function allowsHost(patterns: readonly string[], hostname: string, port?: number): boolean {
  const host = hostname.replace(/\.$/, "");
  return patterns.filter(isHostPattern).some((pattern) => {
    const [, subdomains, name, onlyPort] = PATTERN.exec(pattern) ?? [];
    if (onlyPort && port !== undefined && Number(onlyPort) !== port) return false;
    const wanted = new URL(`http://${name}`).hostname.replace(/\.$/, "");
    return subdomains ? host.endsWith(`.${wanted}`) : host === wanted;
  });
}
