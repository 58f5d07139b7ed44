# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Usage: cases.py CASE SECONDS [LIBRARY]. Repeats one kind of work for so much CPU time."""
import sys
import time


def spin(rounds):
    total = 0
    for i in range(rounds):
        total += i * i % 7  # hot line
    return total


def seventy():
    return spin(7000)


def twenty():
    return spin(2000)


def ten():
    return spin(1000)


def split():
    seventy()
    twenty()
    ten()


def numbers():
    for _ in range(10):
        yield spin(1000)


def generator():
    return sum(numbers())


async def handle():
    import asyncio
    await asyncio.sleep(0)
    spin(50000)


async def serve():
    import asyncio
    await asyncio.gather(handle(), handle())


def coroutines():
    import asyncio
    asyncio.run(serve())


def worker():
    spin(200000)


def threads():
    import threading
    both = [threading.Thread(target=worker) for _ in range(2)]
    for thread in both:
        thread.start()
    for thread in both:
        thread.join()


def forked():
    import os
    if not os.fork():
        worker()
        os._exit(0)
    os.wait()
    return True


def library():
    import ctypes
    return ctypes.CDLL(sys.argv[3])


def extension():
    library().native_spin(10000000)


def called_back(rounds):
    return spin(rounds) & 1


def callback():
    import ctypes
    kind = ctypes.CFUNCTYPE(ctypes.c_long, ctypes.c_long)
    library().native_call_back(kind(called_back), 100000)


def descend(depth):
    return descend(depth - 1) if depth else spin(50000)


def deep():
    descend(500)


def deeper():
    sys.setrecursionlimit(5000)
    descend(2000)


def été():
    函数()


def 函数():
    spin(10000)


def reused():
    """Each function is freed before the next is made, so they all get the same addresses."""
    for letter in "ab":
        scope = {"spin": spin, "caller": globals()["from_" + letter]}
        source = f"def made_{letter}():\n    caller()\nmade_{letter}()"
        exec(compile(source, f"/made/{letter}.py", "exec"), scope)
        scope.clear()


def from_a():
    spin(5000)


def from_b():
    spin(5000)


class Shape:
    def __init__(self):
        spin(5000)


class Colour:
    def __init__(self):
        spin(5000)


def namesakes():
    Shape()
    Colour()


def main():
    case = globals()[sys.argv[1]]
    clock = time.monotonic if case is forked else time.process_time
    case()
    print("ready", flush=True)
    end = clock() + float(sys.argv[2])
    while clock() < end:
        case()


main()
