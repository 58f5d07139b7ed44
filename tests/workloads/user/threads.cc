// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Says "ready", and works in two threads, with containers and exceptions, until killed.
#include "workload.h"

#include <cstdio>
#include <map>
#include <stdexcept>
#include <string>
#include <thread>

namespace work
{
template <typename Key> KEPT size_t fill(int count)
{
	std::map<Key, int> table;

	for (int i = 0; i < count; i++)
		table[std::to_string(i * 7919 % 1009)] += i;
	if (table.size() % 64 == 0)
		throw std::length_error("round");
	return table.size();
}

KEPT void loop()
{
	for (int turn = 0;; turn = (turn + 1) % 1000) {
		try {
			fill<std::string>(turn);
		} catch (const std::length_error &) {
		}
	}
}
} // namespace work

int main()
{
	std::thread first(work::loop), second(work::loop);

	std::puts("ready");
	std::fflush(stdout);
	first.join();
}
