#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# Runs suspend.c in a guest. The driver for the host's files does not survive a suspend, so the
# program and its libraries are copied into memory first.
set -euo pipefail
cd "$(dirname "$0")/../.."

[ -d /dev/.guest ] || exec tools/vm/run --append 'no_console_suspend loglevel=7' --timeout 200 6.12 bash tests/kernels/suspend.sh

program=$BUILD/tests/kernels/suspend
insmod "${modules:?}/dtrace_profile.ko"
ldd "$program" | grep -oE '/[^ ]+' | xargs cp -t /dev/shm "$program"
# At the end, BusyBox's reboot looks there for wtmp.
mount -t tmpfs none /var
cd /dev/shm
CMOCKA_MESSAGE_OUTPUT=TAP exec ./ld-linux-x86-64.so.2 --library-path . ./suspend
