# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# Recipes for Debian's own kernels. Each fills the folder that it is given.

# Newer kernels' image packages are empty, and depend on the two halves.
image_packages() {
	echo "linux-image-$1"
	private_apt apt-cache depends "linux-image-$1" |
		awk '$1 ~ /Depends:/ && $2 ~ /^linux-(base|binary|modules)-[0-9]/ { print $2 }'
}

# unpack_kernel DIR HEADERS-PACKAGE: all but the programs of its build system.
unpack_kernel() {
	local dir=$1 headers=$2 release=${2#linux-headers-} common images
	say "downloading Debian's $release (unpacked into $dir, not installed)"
	common=$(dependency "$headers" '^linux-headers-.*common')
	mapfile -t images < <(image_packages "$release")
	unpack_packages "$dir/root" "${images[@]}" "$headers" "$common"

	sed -i -E "s|([ =])/usr/src/|\1$dir/root/usr/src/|" "$dir/root/usr/src/$headers/Makefile"
	ln -s "$dir/root/usr/src/$headers" "$dir/build"
	ln -s "$(find "$dir/root" -type f -name 'vmlinuz*' -print -quit)" "$dir/vmlinuz"
	ln -s "$(find "$dir/root" -type d -path "*/modules/$release/kernel")" "$dir/modules"
	echo "$release" >"$dir/release.new"
}

# So that the kernel's build folder is all that make needs to be told.
use_compiler() {
	echo "override CROSS_COMPILE = $2" >>"$1/build/.kernelvariables"
}

# make_stock DIR META-PACKAGE: one of Debian 12's, which this machine's compiler builds for.
make_stock() {
	local headers kbuild
	update_private_apt
	headers=$(dependency "$2" '^linux-headers-')
	kbuild=$(dependency "$headers" '^linux-kbuild-')
	unpack_kernel "$1" "$headers"
	unpack_packages "$1/root" "$kbuild"
}

# make_foreign DIR SUITE...: another release's, with the compiler that built it.
make_foreign() {
	local dir=$1 headers kbuild compiler
	use_archive amd64 "${@:2}"
	update_private_apt
	headers=$(dependency linux-headers-amd64 '^linux-headers-')
	kbuild=$(dependency "$headers" '^linux-kbuild-')
	compiler=$(dependency "$headers" 'gcc-[0-9]+' | grep -oE 'gcc-[0-9]+')
	unpack_toolchain "$dir/root" "$compiler" "$kbuild"
	unpack_kernel "$dir" "$headers"
	use_compiler "$dir" "$dir/root/usr/bin/x86_64-linux-gnu-"
	[ ! -e "$dir/root/usr/bin/pahole" ] ||
		echo "override PAHOLE = $dir/root/usr/bin/pahole" >>"$dir/build/.kernelvariables"
}

# The guest's programs, and the libraries that ours are built against.
arm64_userland=(bash dash coreutils findutils diffutils grep sed mawk gzip tar xz-utils util-linux mount
	procps kmod jq perl-base python3 binutils busybox-static libc-bin libc6-dev libstdc++6 libcmocka-dev
	libdw-dev libdebuginfod-dev libiberty-dev libzstd-dev libncurses-dev libzydis-dev systemtap-sdt-dev
	libcurl4-openssl-dev)

make_arm64() {
	local dir=$1 headers kbuild
	use_bookworm arm64
	update_private_apt
	headers=$(dependency linux-headers-arm64 '^linux-headers-')
	kbuild=$(dependency "$headers" '^linux-kbuild-')
	unpack_system "$dir/userland" "${arm64_userland[@]}"
	ln -s mawk "$dir/userland/usr/bin/awk"

	use_bookworm amd64
	update_private_apt
	unpack_toolchain "$dir/root" gcc-aarch64-linux-gnu g++-aarch64-linux-gnu "$kbuild"
	sed -i 's|/usr/aarch64-linux-gnu/lib/||g' "$dir/root/usr/aarch64-linux-gnu/lib/libc.so"
	ln -s /usr/bin/ld.lld "$dir/root/usr/aarch64-linux-gnu/bin/"
	use_bookworm arm64
	unpack_kernel "$dir" "$headers"
	use_compiler "$dir" "$dir/root/usr/bin/aarch64-linux-gnu-"
}
