// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* A library to load, run and unload. */
void plugin_spin(long turns);

void plugin_spin(long turns)
{
	while (turns--)
		__asm__ volatile("");
}
