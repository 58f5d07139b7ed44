// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Runs a function on a stack of its own. */
#include <ucontext.h>

static ucontext_t outside, inside;

static void visit(void)
{
	swapcontext(&inside, &outside);
}

int main(void)
{
	static char stack[1 << 16];

	getcontext(&inside);
	inside.uc_stack = (stack_t){ .ss_sp = stack, .ss_size = sizeof(stack) };
	makecontext(&inside, visit, 0);
	return swapcontext(&outside, &inside);
}
