# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# For tests of what a binary can make report and annotate do.

# shellcheck source=tests/host/report_lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/report_lib.sh"

ID=0123456789abcdef

# build_app FLAG... <SOURCE: makes 'app', and a recording with one sample at the start of main.
build_app() {
	cat >app.c
	gcc -Wl,--build-id=0x$ID -o app app.c "$@"
	recording profctl.rec <<-END
		module app path=$PWD/app build_id=$ID
		sample main@0x$(nm app | awk '$3 == "main" { print $1 }')+0
	END
}

# ends STATUS ARGUMENT...: the limit only turns a hang into a failure.
ends() {
	run "$1" timeout 120 profctl "${@:2}"
}
