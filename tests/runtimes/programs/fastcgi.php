<?php
// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Usage: fastcgi.php SOCKET ROUNDS SCRIPT... Requests each script in turn, and prints the replies.

const BEGIN_REQUEST = 1, PARAMS = 4, INPUT = 5, OUTPUT = 6, RESPONDER = 1;

function packet($type, $body = '')
{
    return pack('CCnnxx', 1, $type, 1, strlen($body)) . $body;
}

function parameter($name, $value)
{
    return pack('NN', strlen($name) | 1 << 31, strlen($value) | 1 << 31) . $name . $value;
}

function request($path, $script)
{
    $socket = stream_socket_client("unix://$path") ?: exit(1);
    fwrite($socket, packet(BEGIN_REQUEST, pack('nx6', RESPONDER))
        . packet(PARAMS, parameter('REQUEST_METHOD', 'GET') . parameter('SCRIPT_FILENAME', $script))
        . packet(PARAMS) . packet(INPUT));
    while ($head = stream_get_contents($socket, 8)) {
        ['type' => $type, 'size' => $size, 'pad' => $pad] = unpack('x/Ctype/x2/nsize/Cpad', $head);
        $body = stream_get_contents($socket, $size + $pad);
        echo $type == OUTPUT ? substr($body, 0, $size) : '';
    }
}

for ($round = 0; $round < $argv[2]; $round++) {
    foreach (array_slice($argv, 3) as $script) {
        request($argv[1], $script);
    }
}
