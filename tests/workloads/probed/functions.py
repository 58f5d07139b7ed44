# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# Calls whose number is known, of which some recurse, raise or sleep.
import time


def price(n):
    return n * 2


def fib(n):
    return n if n < 2 else fib(n - 1) + fib(n - 2)


def refuse():
    raise ValueError


def nap():
    time.sleep(0.05)


def order():
    for n in range(100):
        price(n)
    fib(10)
    for _ in range(5):
        try:
            refuse()
        except ValueError:
            pass
    nap()
    nap()


order()
