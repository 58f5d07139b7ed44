// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* A library for programs in other languages to call, and to be called back by. */

__attribute__((noinline)) long native_spin(long rounds)
{
	volatile long sum = 0;

	for (long i = 0; i < rounds; i++)
		sum += i;
	return sum;
}

__attribute__((noinline)) long native_call_back(long (*callback)(long), long argument)
{
	return callback(argument) + 1;
}
