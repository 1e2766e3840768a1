/** Wraps text for the model in an XML-like element that the text cannot close. */
export function tagged(name: string, body: string, attributes: Record<string, string | undefined> = {}): string {
  const written = Object.entries(attributes).map(([key, value]) =>
    value === undefined ? "" : ` ${key}=${JSON.stringify(value)}`,
  );
  const sealed = body.replace(new RegExp(`<(?=/\\s*${name}\\s*>)`, "gi"), "<\\");
  return `<${name}${written.join("")}>\n${sealed}${sealed.endsWith("\n") ? "" : "\n"}</${name}>`;
}
