<?php
// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Usage: cases.php CASE SECONDS [LIBRARY]. Repeats one kind of work for so much CPU time.

require __DIR__ . '/spin.php';

function seventy() { return spin(70000); }
function twenty() { return spin(20000); }
function ten() { return spin(10000); }

function split()
{
    seventy();
    twenty();
    ten();
}

class Shape
{
    public static function make() { return (new Square)->area(); }
    public function area() { return (function () { return spin(50000); })(); }
}

class Square extends Shape
{
}

function methods() { Shape::make(); }

function numbers()
{
    for ($i = 0; $i < 10; $i++) {
        yield spin(10000);
    }
}

function delegate() { yield from numbers(); }

function generator()
{
    foreach (numbers() as $number) {
    }
}

function delegation() { iterator_to_array(delegate()); }

function in_fiber()
{
    Fiber::suspend();
    spin(100000);
}

function fiber()
{
    $fiber = new Fiber('in_fiber');
    $fiber->start();
    $fiber->resume();
}

function internal() { array_map('md5', [str_repeat('x', 100000)]); }

function compare($a, $b) { return spin(10000) ? $a <=> $b : 0; }

function sorting()
{
    $list = [3, 1, 2];
    usort($list, 'compare');
}

function included() { include __DIR__ . '/included.php'; }

function library()
{
    static $library;
    return $library ??= FFI::cdef(
        'long native_spin(long); long native_call_back(long (*)(long), long);', $GLOBALS['argv'][3]);
}

function extension() { library()->native_spin(1000000); }
function called_back($rounds) { return spin($rounds); }
function callback() { library()->native_call_back('called_back', 500000); }

function été() { 函数(); }
function 函数() { spin(50000); }

function from_a() { spin(20000); }
function from_b() { spin(20000); }

// Each is freed before the next is made, so they get the same addresses.
function reused()
{
    eval('(function () { from_a(); })();');
    eval('(function () { from_b(); })();');
}

function cpu_seconds()
{
    $usage = getrusage();
    return $usage['ru_utime.tv_sec'] + $usage['ru_utime.tv_usec'] / 1e6;
}

function main($case, $seconds)
{
    for ($end = cpu_seconds() + $seconds; cpu_seconds() < $end;) {
        $case();
    }
}

main($argv[1], $argv[2]);
