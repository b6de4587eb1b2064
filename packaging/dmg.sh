#!/usr/bin/env bash
# A disk image for a Mac without Homebrew. KINEVOX_SIGN_IDENTITY names the identity that signs it.
# shellcheck source=packaging/common.sh
. "$(dirname "$0")/common.sh"

stage /usr/local
own=$staged/lib/kinevox
homebrew=$(brew --prefix)
licenses=$staged/share/doc/kinevox/licenses/homebrew

# The libraries that a file names, other than the system's and the engines'. `from` is where the file came from.
from_homebrew() {
  local file=$1 from=$2 library
  otool -L "$file" | sed -n 's/^[[:space:]]\(.*\) (compatibility.*/\1/p' | while read -r library; do
    case $library in
      "$homebrew"/*) printf '%s\t%s\n' "$library" "$library" ;;
      @*) [[ -z $from || ! -e $from/${library##*/} ]] || printf '%s\t%s\n' "$library" "$from/${library##*/}" ;;
    esac
  done
}

# Copies a library of Homebrew's into a folder, with all that it needs and its formula's licence.
carry() {
  local library=$1 copy=$2/${1##*/} keg
  [[ ! -e $copy ]] || return 0
  cp -L "$library" "$copy"
  chmod u+w "$copy"
  keg=$(realpath "$library" | sed 's|\(/Cellar/[^/]*/[^/]*\)/.*|\1|')
  mkdir -p "$licenses/${keg#*/Cellar/}"
  find "$keg" -maxdepth 1 -type f \( -iname 'licen*' -o -iname 'copy*' -o -iname 'notice*' \) \
    -exec cp -f {} "$licenses/${keg#*/Cellar/}" \;
  relink "$copy" "$(dirname "$library")"
}

# The programs' run paths include lib/, and a library inherits them.
relink() {
  local named library
  while IFS=$'\t' read -r named library; do
    install_name_tool -change "$named" "@rpath/${library##*/}" "$1"
    carry "$library" "$own/lib"
  done < <(from_homebrew "$1" "$2")
}

mkdir -p "$own/lib" "$own/share"
for program in "$own"/bin/*; do relink "$program" ""; done

# These are opened while a worker runs, so no program names them.
carry "$(find "$homebrew/opt/ffmpeg/lib/" -name 'libavfilter.*.dylib' -type l)" "$own/lib"
modules=$(basename "$homebrew"/opt/vips/lib/vips-modules-*)
mkdir "$own/lib/$modules"
carry "$homebrew/opt/vips/lib/$modules/vips-heif.dylib" "$own/lib/$modules"
cp -RL "$homebrew/opt/espeak-ng/share/espeak-ng-data" "$own/share"

# A changed file must be signed anew, if only ad hoc, or the system kills the program that loads it.
signature=(--sign -)
if [[ ${KINEVOX_SIGN_IDENTITY:-} ]]; then signature=(--sign "$KINEVOX_SIGN_IDENTITY" --options runtime --timestamp); fi
find "$own" -type f \( -name '*.dylib' -o -path "$own/bin/*" \) -exec codesign --force "${signature[@]}" {} + >&2

mkdir "$work/image"
mv "$staged" "$work/image/kinevox"
file=$release-macos-arm64.dmg
hdiutil create -quiet -volname "Kinevox $version" -srcfolder "$work/image" -format ULFO "$work/$file"
if [[ ${KINEVOX_SIGN_IDENTITY:-} ]]; then codesign --sign "$KINEVOX_SIGN_IDENTITY" --timestamp "$work/$file" >&2; fi
publish "$file"
