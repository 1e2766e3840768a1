import { expect, say, test } from "../support/fixtures.ts";

const PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";
const text = (words) => ({ type: "text", text: words });
const link = (uri) => ({ type: "resource_link", name: "mention", uri });

async function sent({ editor, model }, blocks) {
  model.will(say("Seen."));
  await editor.prompt(blocks);
  return model.lastUserText();
}

test("an embedded selection comes with its path and lines, beside a linked folder", async ({
  editor,
  model,
  workspace,
}) => {
  workspace.write("lib/b.ts", "");
  const resource = { uri: `${workspace.uri("a.ts")}?symbol=run#L23:27`, text: "function go() { return a < b && c; }" };
  const message = await sent({ editor, model }, [
    text("Move "),
    { type: "resource", resource },
    text(" into "),
    link(workspace.uri("lib")),
  ]);
  expect(message).toContain(resource.text);
  expect(message).toContain("Move @a.ts into @lib");
  expect(message).toContain('path="a.ts" lines="23-27"');
  expect(message).not.toMatch(/\?symbol|#L23/);
});

test("a link's path is decoded, and its lines are kept", async ({ editor, model, workspace }) => {
  workspace.write("my docs/café #1.md", "one\ntwo\nthree\nfour\n");
  const message = await sent({ editor, model }, [link(`${workspace.uri("my docs/café #1.md")}#L2:3`)]);
  expect(message).toMatch(/my docs\/café #1\.md\D+2\D{1,4}3/);
});

test.for([
  "zed:///agent/thread/42",
  "https://example.com/a?b=c#d",
  "not a uri",
  "file:///w/100%.txt",
  "file://server/share/a.txt",
])("the link %s is passed on, and is no error", async (uri, { editor, model }) => {
  expect(await sent({ editor, model }, [link(uri)])).toContain(uri.split("/").at(-1));
});

test.for(["anthropic", "openai", "responses"])(
  "in the %s format, images reach the model",
  async (wire, { launch, model, workspace }) => {
    const editor = await launch({ wire });
    const image = { mimeType: "image/png", data: PIXEL };
    const resource = { uri: workspace.uri("shot.png"), mimeType: "image/png", blob: PIXEL };
    await sent({ editor, model }, [{ type: "image", ...image }, text(""), { type: "resource", resource }]);
    expect(model.lastRequest.messages.at(-1).images).toEqual([image, image]);
  },
);

test("a binary attachment is named, and its bytes are left out", async ({ editor, model, workspace }) => {
  const resource = { uri: workspace.uri("data.zip"), mimeType: "application/zip", blob: "UEsDBAoAAAAAAA==" };
  expect(await sent({ editor, model }, [{ type: "resource", resource }])).toContain("data.zip");
  expect(model.lastRequest.raw).not.toContain(resource.blob);
});

test("a prompt that begins with a path is not taken for a command", async ({ editor, model }) => {
  expect(await sent({ editor, model }, [text("/usr/bin/env is broken")])).toContain("/usr/bin/env is broken");
});
