import type { Fences } from "../workspace/sandbox/survey.ts";
import { isOpenedSecret, type Policy } from "./files.ts";
import { endsInProtectedName } from "./protected-files.ts";

/** The policy as the sandbox needs it: what a script may not read or change, whatever its command line names. */
export function fencesOf(policy: Policy): Fences {
  const { book, places } = policy;
  const denying = [...book.rules("deny", "read"), ...book.rules("deny", "edit")];
  return {
    version: JSON.stringify([denying, book.rules("allow", "read")]),
    starts: [...new Set(denying.flatMap(({ pattern = "." }) => places.startsOf(pattern)))],
    readable: places.readable,
    guard(spelled, real) {
      const place = { real, spelled };
      const secret = places.isSecret(place);
      if (book.find("deny", "read", places.matcher(place)) || (secret && !isOpenedSecret(place, policy)))
        return "hidden";
      const guarded = secret || endsInProtectedName(spelled) || book.find("deny", "edit", places.matcher(place));
      return guarded ? "protected" : undefined;
    },
  };
}
