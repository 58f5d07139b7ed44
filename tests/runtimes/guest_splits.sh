#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# For each language, the one test of its file that shows the module and its reader working together.
# The rest run on the host, and in a guest under make check-runtimes.
cd "$(dirname "$0")" || exit
files=(test_*.sh)
echo "1..${#files[@]}"
for file in "${files[@]}"; do
	ONLY=${file%.sh}_split bash "$file" | tail -n +2
done
