# shellcheck shell=bash
# What Kinevox takes from a Debian system.

libdir=$(pkg-config --variable=libdir libavfilter)

# These are opened while a worker runs, so no program names them.
avfilter=$libdir/libavfilter.so.$(pkg-config --modversion libavfilter | cut -d. -f1)
vips_heif=$libdir/vips-modules-$(pkg-config --modversion vips | cut -d. -f1,2)/vips-heif.so

# The Debian packages that hold these files, which dpkg may know without their /usr.
packages_of() {
  local file
  realpath "$@" | while read -r file; do
    printf '%s\n' "$file" "${file#/usr}"
  done | { xargs -d '\n' dpkg-query -S 2>/dev/null || true; } | grep -v '^diversion' | cut -d: -f1 | sort -u
}

export avfilter vips_heif
