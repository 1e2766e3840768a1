// Everything here is model-written and model-labelled.

/** Prompts that no record below, and nothing in LoCoMo, would help with. */
export const UNRELATED_PROMPTS = `hi
Keep going
Thanks, that looks good
Try again
Fix the failing test
Explain this function
Undo the last change
What does this regex match?
Rename userId to accountId everywhere
Add a null check in parseConfig
Why is this loop so slow?
Convert this class to a hook
Remove the unused imports
Write a docstring for this method
Split this file into smaller modules
Make the sidebar collapsible
Center the modal on small screens
The spinner never goes away after saving
Sort the table by the second column
Implement binary search over the sorted array
Is this thread safe?
Replace the nested callbacks with async and await
Find where the session cookie is set
Add pagination to the list of invoices
TypeError: Cannot read properties of undefined (reading 'map')
Segmentation fault when the input is empty
Extract the validation into a helper
Show me the diff
Summarise what you did so far
Can you simplify this condition?
Handle the case where the file does not exist
Debounce the search box
Port this script from Bash to Python
Why does the borrow checker reject this?
Add a dark theme toggle to the settings page
Parse the CSV and group the rows by country
There is a memory leak in the websocket handler
Give the button a hover state
Draw a diagram of the class hierarchy
What is the time complexity here?
Make the error message more helpful
Add a progress bar to the upload form
Delete the dead code in utils
The tooltip is cut off at the edge of the window
Write a quick script to count lines per folder
Let's go with the second option
Compare these two approaches and pick one
Add keyboard shortcuts for next and previous
Escape the HTML before rendering comments
I opened the profile page, clicked the avatar, picked a large picture and waited. The preview appeared, but after a refresh the old picture was back. It happens in Firefox and Chrome, and only for some accounts. Look at the upload handler and the component that shows the preview, work out where the new value gets lost, and add a regression test that fails without your fix.`.split(
  "\n",
);

/** A memory, and a prompt that should bring it back. */
export const CODING_MEMORIES: [string, string][] = [
  ["Install packages with pnpm, never npm", "pnpm add zod"],
  ["The staging database is called games", "Connect to the staging database"],
  ["Migrations live in db/migrate and run with make migrate", "Write a migration for the orders table"],
  ["Releases are tagged from main on Thursdays", "Tag a release"],
  ["The payment webhook retries five times with backoff", "Why did the payment webhook fire twice?"],
  ["parseHTTPHeader lower-cases names and keeps values", "Where do we parse HTTP headers?"],
  ["Integration tests need Docker running", "The integration tests hang"],
  ["Timestamps are stored in UTC and shown in local time", "The timestamp is off by an hour"],
  ["Feature flags are read from LaunchDarkly at start", "Put this behind a feature flag"],
  ["Priya owns the billing service", "Who should review my billing change?"],
  ["The generated client in src/api must not be edited by hand", "Add a field to the API client"],
  ["Commit messages follow Conventional Commits", "Commit this"],
  ["Redis caches sessions for thirty minutes", "How long do sessions stay in Redis?"],
  ["CI runs on Node 20 and Node 22", "CI fails on Node 22"],
  ["Translations are in locales and sync from Crowdin", "Update the German translations"],
  ["Logging goes through pino as JSON", "Add logging to the importer"],
  ["The rate_limit setting counts requests per minute", "Raise the rate limit"],
  ["Terraform state is kept in the infra bucket", "Run terraform plan"],
  ["Prices are integers in cents", "Round the price to two decimals"],
  ["The mobile app talks to the server over gRPC", "Add a gRPC endpoint for the mobile app"],
];
