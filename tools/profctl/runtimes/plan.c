// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "runtimes/plan.h"

#include <assert.h>
#include <pthread.h>
#include <sys/param.h>

#include "binary/cfi/arch.h"

/* In glibc's struct pthread, each of the first 32 keys has a sequence number and then its value. */
#define GLIBC_KEY_BYTES 16
#define GLIBC_THREAD_BYTES 2048

/* musl's struct pthread points to an array of values. On arm64 it ends at the thread pointer. */
#define MUSL_KEYS_OFFSET (ARCH_IS_X86 ? 128 : -88)

uint8_t plan_copy_as(struct walk_plan *plan, uint8_t flags, struct dtp_word base, int64_t first,
		     int64_t end)
{
	assert(plan->count < DTP_MAX_STEPS);
	plan->steps[++plan->count] =
		(struct dtp_step){ .base = base,
				   .offset = first,
				   .bytes = MIN(MAX(end - first, 0), UINT16_MAX),
				   .flags = flags };
	plan->firsts[plan->count] = first;
	return plan->count;
}

uint8_t plan_copy(struct walk_plan *plan, struct dtp_word base, int64_t first, int64_t end)
{
	return plan_copy_as(plan, 0, base, first, end);
}

static uint8_t plan_variable(struct walk_plan *plan, struct dtp_word base, int64_t offset,
			     size_t size)
{
	uint8_t step = plan_copy(plan, base, 0, (int64_t)size);

	plan->steps[step].offset = offset;
	return step;
}

uint8_t plan_global(struct walk_plan *plan, const struct runtime_file *file, uint64_t address,
		    size_t size)
{
	return plan_variable(plan, ORIGIN(mapping), (int64_t)(address - file->code_address), size);
}

/*
 * Where glibc keeps the value of key 0, from the thread pointer. We find it in our own thread. It
 * is the same in every glibc on x86-64. On arm64 it holds only for a glibc of about our age.
 */
static int64_t glibc_keys_offset(void)
{
	static char mark;
	void **thread = (void **)pthread_self();
	char *slot = NULL;
	pthread_key_t key;

	if (pthread_key_create(&key, NULL))
		return 0;
	pthread_setspecific(key, &mark);
	for (size_t i = 0; !slot && i < GLIBC_THREAD_BYTES / sizeof(*thread); i++)
		if (thread[i] == &mark)
			slot = (char *)&thread[i] - (size_t)key * GLIBC_KEY_BYTES;
	pthread_key_delete(key);
	return slot ? slot - (char *)__builtin_thread_pointer() : 0;
}

uint8_t plan_thread_key(struct walk_plan *plan, struct runtime_file *file, uint64_t key_address)
{
	uint8_t key = plan_global(plan, file, key_address, sizeof(pthread_key_t)), value;
	bool is_musl = runtime_file_uses_musl(file);

	if (is_musl) {
		uint8_t values =
			plan_variable(plan, ORIGIN(thread_pointer), MUSL_KEYS_OFFSET, WORD);

		value = plan_copy(plan, plan_pointer(plan, values, 0), 0, WORD);
	} else {
		value = plan_variable(plan, ORIGIN(thread_pointer), glibc_keys_offset(), WORD);
	}
	plan->steps[value].index = plan_int(plan, key, 0);
	plan->steps[value].scale = is_musl ? WORD : GLIBC_KEY_BYTES;
	return value;
}

void plan_list(struct walk_plan *plan, uint8_t step, int64_t next)
{
	plan->steps[step].flags |= DTP_STEP_LIST;
	plan->steps[step].next_at = next - plan->firsts[step];
}

struct dtp_word plan_pointer(const struct walk_plan *plan, uint8_t step, int64_t offset)
{
	return (struct dtp_word){ step, WORD, offset - plan->firsts[step] };
}

struct dtp_word plan_int(const struct walk_plan *plan, uint8_t step, int64_t offset)
{
	return (struct dtp_word){ step, sizeof(int), offset - plan->firsts[step] };
}
