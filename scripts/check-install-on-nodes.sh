#!/usr/bin/env bash
# Runs `npm run check:install` on Node 20 and on the newest LTS. A Node that is not at hand comes from conda-forge.
set -euo pipefail
cd "$(dirname "$0")/.."

nodes=$(mktemp -d)
trap 'rm -rf "$nodes"' EXIT

# Prints the folder that holds that major version's node and npm.
folder_of() {
  if [ "$(node -p 'parseInt(process.versions.node)')" = "$1" ]; then
    dirname "$(command -v node)"
  else
    command -v micromamba >/dev/null &&
      micromamba create --yes --quiet --prefix "$nodes/$1" --override-channels -c conda-forge "nodejs=$1" >&2 &&
      echo "$nodes/$1/bin"
  fi
}

check_on() { PATH="$1:$PATH" npm run --silent check:install; }

not_checked() {
  printf '\n*** NOT CHECKED: the install on %s. It is not on the PATH, and micromamba is missing or could not get it.\n\n' "$1" >&2
}

if folder=$(folder_of 20); then check_on "$folder"; else not_checked "Node 20"; fi

# Newest first. A line's first releases are not LTS, so each Node is asked.
for major in 26 24; do
  if ! folder=$(folder_of "$major"); then
    echo "Node $major is not to be had here." >&2
  elif [ "$("$folder/node" -p 'Boolean(process.release.lts)')" = true ]; then
    check_on "$folder"
    exit
  else
    echo "Node $("$folder/node" --version), the newest of its line here, is not LTS." >&2
  fi
done
not_checked "the newest LTS of Node"
