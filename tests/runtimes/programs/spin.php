<?php
// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause

function spin($rounds)
{
    $total = strlen(dechex($rounds)); // PHP stores its place here, and not in the loop
    for ($i = 0; $i < $rounds; $i++) {
        $total = ($total + $i * $i % 7 + $i % 5) % 1000 + 1; // hot line
    }
    return $total;
}
