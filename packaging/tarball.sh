#!/usr/bin/env bash
# A tarball that runs wherever it is unpacked. It takes only the C and C++ runtimes from the system.
# shellcheck source=packaging/common.sh
. "$(dirname "$0")/common.sh"
# shellcheck source=packaging/linux.sh
. "$(dirname "$0")/linux.sh"

stage /usr/local
own=$staged/lib/kinevox
runtimes='/(ld-linux[^/]*|lib(c|m|mvec|dl|rt|pthread|resolv|util|gcc_s|stdc\+\+))\.so[^/]*$'

mapfile -t libraries < <(
  echo "$avfilter"
  ldd "$own"/bin/* "$avfilter" "$vips_heif" | sed -n 's/.* => \(\/.*\) (0x.*/\1/p' | grep -vF "$own" |
    grep -vE "$runtimes" | awk -F/ '!seen[$NF]++'
)
modules=$own/$(dirname "${vips_heif#"${libdir%/*}"/}") # libvips looks in VIPSHOME, under its library folder's last name.
mkdir -p "$modules" "$own/lib" "$own/share"
cp -L "${libraries[@]}" "$own/lib"
cp "$vips_heif" "$modules"
cp -R "$libdir/espeak-ng-data" "$own/share"
# shellcheck disable=SC2016 # The loader expands it.
{
  for library in "${libraries[@]}"; do patchelf --set-rpath '$ORIGIN' "$own/lib/${library##*/}"; done
  patchelf --set-rpath '$ORIGIN/../../lib' "$modules/vips-heif.so"
}

licenses=$staged/share/doc/kinevox/licenses
mapfile -t packages < <(packages_of "${libraries[@]}" "$libdir/espeak-ng-data/phontab")
mkdir "$licenses/debian"
for package in "${packages[@]}"; do
  # A system may be set to leave documents out, but then it keeps these.
  cp "/usr/share/doc/$package/copyright" "$licenses/debian/$package"
done
cp -RL /usr/share/common-licenses "$licenses/debian"
dpkg-query -Wf '${source:Package}=${source:Version}\n' "${packages[@]}" | sort -u >"$licenses/debian/SOURCES"

folder=$release-linux-$(uname -m)
mv "$staged" "$work/$folder"
tar -C "$work" --owner=0 --group=0 -I pigz -cf "$work/$folder.tar.gz" "$folder"
publish "$folder.tar.gz"
