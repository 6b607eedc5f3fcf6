#!/bin/sh
# Installs what the tests need besides Python packages.
set -eu
cd "$(dirname "$0")"
PATH="$PATH:/usr/sbin"

has() { command -v "$1" >/dev/null; }

missing=""
has chromium || has chromium-browser || has google-chrome || missing="$missing chromium fonts-dejavu-core"
has nginx || missing="$missing nginx"
has curl || missing="$missing curl"
has jq || missing="$missing jq"
has npm || missing="$missing nodejs npm"

if [ -n "$missing" ]; then
    sudo=""
    [ "$(id -u)" = 0 ] || sudo="sudo -n"
    echo "Installing$missing"
    has apt-get && $sudo apt-get update -qq &&
        $sudo env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends $missing >/dev/null || {
        echo "The tests need these packages, and they could not be installed:$missing. Install them, then try again." >&2
        exit 1
    }
fi

find . -name node_modules -prune -o -name package.json -print | while read -r manifest; do
    folder=$(dirname "$manifest")
    [ "$folder/node_modules" -nt "$manifest" ] || (cd "$folder" && npm install --silent --no-audit --no-fund --no-package-lock)
done
