#!/usr/bin/env bash
# A .deb, which holds the engines and leaves every other library to apt.
# shellcheck source=packaging/common.sh
. "$(dirname "$0")/common.sh"
# shellcheck source=packaging/linux.sh
. "$(dirname "$0")/linux.sh"

stage /usr
own=$staged/lib/kinevox
gzip -9n "$staged/share/man/man1/kinevox.1"
cp "$staged/share/doc/kinevox/LICENSE" "$staged/share/doc/kinevox/copyright"
mv "$staged/share/zsh/site-functions" "$staged/share/zsh/vendor-completions" # Debian's zsh looks there.

mkdir "$work/root/DEBIAN" "$work/debian"
touch "$work/debian/control" # dpkg-shlibdeps wants to be in a source package.
linked=$(cd "$work" && dpkg-shlibdeps -O --ignore-missing-info --warnings=0 "$own"/bin/*)
opened=$(packages_of "$avfilter" "$vips_heif" | sed 's/^/, /' | tr -d '\n')
architecture=$(dpkg --print-architecture)
other=kinevox-cuda
[[ $name == kinevox ]] || other=kinevox

cat >"$work/root/DEBIAN/control" <<END
Package: $name
Version: $version
Architecture: $architecture
Maintainer: The Kinevox maintainers
Installed-Size: $(du -sk "$staged" | cut -f1)
Depends: ${linked#shlibs:Depends=}$opened, espeak-ng-data, ca-certificates
Conflicts: $other
Replaces: $other
Section: video
Priority: optional
Description: speech, images and video with sound, made on your own machine
 One native program that runs Piper, Qwen3-TTS, VibeVoice, Whisper, LTX-2 and
 Z-Image, from a command line, in a web studio or as a server.
END
file=${name}_${version}_$architecture.deb
dpkg-deb --root-owner-group -Zzstd -z3 --build "$work/root" "$work/$file" >/dev/null
publish "$file"
