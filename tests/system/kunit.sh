#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# Runs the KUnit suites, and flattens their nested reports.
# shellcheck source=tests/system/lib.sh
. "$(dirname "$0")/lib.sh"

insmod "$modules/tests/kunit/dtp_kunit.ko" || exit
sed -n 's/^    //p' /sys/kernel/debug/kunit/dtp_*/results | grep -vE '^(KTAP|# (Subtest|module))'
rmmod dtp_kunit
