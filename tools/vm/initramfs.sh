# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# A guest's first files: BusyBox, init, the drivers that reach this machine's files, and the job.

# add_driver ROOT KERNEL NAME: after those that it needs. One that is built in has no file.
add_driver() {
	local folder=$1/modules file dependency
	file=$(find "$2/modules/" -name "${3//[-_]/[-_]}.ko*" -print -quit)
	[[ $file && ! -e $folder/$3.ko ]] || return 0
	for dependency in $(modinfo -F depends "$file" | tr ,- ' _'); do
		add_driver "$1" "$2" "$dependency"
	done
	xz -dcf "$file" >"$folder/$3.ko"
	echo "$3.ko" >>"$folder/order"
}

# make_initramfs ROOT KERNEL: prints it. The job is a script on standard input.
make_initramfs() {
	local root=$1 kernel=$2 driver
	mkdir -p "$root"/{bin,modules}
	: >"$root/modules/order"
	if [ -d "$kernel/modules" ]; then
		for driver in virtio_pci 9pnet_virtio 9p overlay; do
			add_driver "$root" "$kernel" "$driver"
		done
	fi
	if [ -d "$kernel/userland" ]; then
		cp "$kernel/userland/bin/busybox" "$root/bin/"
		realpath "$kernel/userland" >"$root/userland"
	else
		cp "$(command -v busybox)" "$root/bin/"
	fi
	cp "$(dirname "${BASH_SOURCE[0]}")/init" "$root/"
	cat >"$root/job"
	(cd "$root" && find . | cpio --quiet -o -H newc -R 0:0)
}
