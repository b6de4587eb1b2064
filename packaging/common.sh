# shellcheck shell=bash
# What the scripts that make a package share. Each is run as SCRIPT BUILD_FOLDER OUTPUT_FOLDER, and prints its file.
set -euo pipefail
umask 022

build=$1
mkdir -p "$2"
output=$(cd "$2" && pwd)
version=$("$build/bin/kinevox" --version | sed -n '1s/^kinevox \([^ ]*\).*/\1/p')
work=$(mktemp -d "$output/.work.XXXXXX")
trap 'rm -rf "$work"' EXIT

# stage PREFIX: installs for that prefix under $work/root, and sets $staged to where the prefix is.
stage() {
  DESTDIR=$work/root cmake --install "$build" --prefix "$1" --strip >/dev/null
  staged=$work/root$1
  name=kinevox
  if [[ -e $staged/lib/kinevox/lib/libkinevox-cuda.so ]]; then name=kinevox-cuda; fi
  release=$name-$version
}

# Gives a package in $work its place only once it is whole.
publish() {
  mv "$work/$1" "$output/$1"
  echo "$output/$1"
}

export release
