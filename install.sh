#!/bin/sh
# Installs a released friday-dev binary, after checking it against the release's checksums.
#
#   sh install.sh RELEASE_URL [DIR]
#
# RELEASE_URL is the address that the release's files are under. The command goes in DIR/bin, by default ~/.local/bin.
set -eu

fail() {
  printf 'Cannot install friday-dev: %s\n' "$1" >&2
  exit 1
}

target() {
  case $(uname -m) in
    x86_64 | amd64) processor=x86_64 ;;
    aarch64 | arm64) processor=aarch64 ;;
    *) fail "there is no binary for the processor $(uname -m)." ;;
  esac
  case $(uname -s) in
    Linux) echo "$processor-unknown-linux-gnu" ;;
    Darwin) echo "$processor-apple-darwin" ;;
    *) fail "this script is for Linux and macOS. On Windows, download the .exe from the release." ;;
  esac
}

download() {
  curl --fail --silent --show-error --location --proto-redir =https --output "$work/$1" --url "$release/$1" ||
    fail "$release/$1 could not be downloaded. Check the address."
}

checksum() {
  if command -v sha256sum >/dev/null; then sha256sum; else shasum -a 256; fi | cut -d ' ' -f 1
}

main() {
  if [ $# -lt 1 ] || [ $# -gt 2 ]; then
    echo 'Usage: sh install.sh RELEASE_URL [DIR]' >&2
    exit 2
  fi
  release=${1%/}
  bin=${2:-$HOME/.local}/bin
  file=friday-dev-$(target)
  command -v curl >/dev/null || fail 'curl is missing. Install it and try again.'

  # Beside the destination, so that the last step is a rename and a failure leaves an earlier version in place.
  { mkdir -p -- "$bin" && work=$(mktemp -d -- "$bin/.friday-dev.XXXXXX"); } ||
    fail "$bin cannot be written. Name another folder."
  trap 'rm -rf -- "$work"' EXIT
  trap 'exit 1' HUP INT TERM

  download SHA256SUMS
  expected=$(tr -d '\r' <"$work/SHA256SUMS" | awk -v file="$file" '$2 == file || $2 == "*" file { print $1 }')
  [ -n "$expected" ] || fail "SHA256SUMS does not list $file."
  download "$file"
  [ "$(checksum <"$work/$file")" = "$expected" ] || fail "$file does not match its checksum. Nothing was installed."

  chmod 755 "$work/$file"
  version=$("$work/$file" --version) || fail "$file does not run here. On Linux it needs glibc."
  mv -f -- "$work/$file" "$bin/friday-dev"
  printf 'Installed %s as %s\n' "$version" "$bin/friday-dev"
  case ":$PATH:" in
    *":$bin:"*) ;;
    *) printf 'Add %s to your PATH.\n' "$bin" ;;
  esac
}

# The call is last, so that a script cut short on its way into sh does nothing.
main "$@"
