// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// An exception passes through one function, and another returns as usual.
#include <cstdio>

namespace game
{
__attribute__((noipa)) int pitch(int value)
{
	throw value;
}

__attribute__((noipa)) int field(int value)
{
	try {
		return pitch(value);
	} catch (int caught) {
		return caught + 1;
	}
}
}

int main()
{
	std::printf("caught %d\n", game::field(41));
}
