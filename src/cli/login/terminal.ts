import { autocomplete, intro, log, outro, password, select, text } from "@clack/prompts";
import { messageOf } from "../../domain/failure.ts";
import { Cancelled, type Dialogue, type Question } from "./dialogue.ts";

const VISIBLE_CHOICES = 10;

/** There is no spinner: on Ctrl+C, Clack's exits with code 0. */
export function openTerminal(): Dialogue {
  intro("Sign in to Brigade");
  return {
    interactive: true,
    async choose(message, options) {
      if (options.length <= VISIBLE_CHOICES) return answered(await select({ message, options }));
      const validate = (value: unknown): string | undefined => (value ? undefined : "Nothing matches.");
      return answered(await autocomplete({ message, options, validate, maxItems: VISIBLE_CHOICES }));
    },
    ask: (question) => put(question, text),
    askSecret: (question) => put(question, (options) => password({ ...options, clearOnError: true })),
    say: (text) => log.info(wrapped(text)),
    warn: (text) => log.warn(wrapped(text)),
    link: (url) => void process.stdout.write(`\n${url}\n\n`),
    finish: outro,
  };
}

type Prompt = (
  options: Question & { validate(answer: string | undefined): string | undefined },
) => Promise<string | symbol>;

async function put(question: Question, prompt: Prompt): Promise<string> {
  const { accept = String } = question;
  const validate = (answer = ""): string | undefined => {
    try {
      accept(answer);
      return undefined;
    } catch (error) {
      return messageOf(error);
    }
  };
  return accept(answered(await prompt({ ...question, validate })));
}

function answered(answer: string | symbol | undefined): string {
  if (typeof answer === "symbol") throw new Cancelled();
  return answer ?? "";
}

/** Clack does not wrap its log lines, so the terminal would break them inside words and beside its frame. */
function wrapped(text: string): string {
  const width = Math.max(20, (process.stdout.columns || 80) - 4);
  return text.replace(new RegExp(`(.{1,${width}})(?: |$)`, "g"), "$1\n").trimEnd();
}
