// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The constant arguments of quantize(), lquantize() and llquantize(). */
#include "d/builtin_aggregation.h"

#include <inttypes.h>

#include "d/checker.h"
#include "d/scale.h"

struct scale_call {
	struct compiler *compiler;
	const struct node *node;
};

/* Returns a constant argument that is within its range. */
static int64_t argument(struct scale_call call, size_t index, const char *name, int64_t least,
			int64_t most)
{
	const struct node *operand = call.node->operands[index];
	int64_t value = operand->integer;

	if (value < least || value > most || (value < 0 && !operand->type.is_signed))
		compile_fail(call.compiler, operand->at,
			     "the %s of %s() must be from %" PRId64 " to %" PRId64, name,
			     call.node->text, least, most);
	return value;
}

/* Blames the argument at the index, or the call if that was left out. */
static void require(struct scale_call call, size_t index, bool holds, const char *rule)
{
	const struct node *node = call.node;

	if (!holds)
		compile_fail(call.compiler,
			     index < node->operand_count ? node->operands[index]->at : node->at,
			     "in %s(), %s", node->text, rule);
}

static void count_buckets(struct scale_call call, struct scale *scale)
{
	uint64_t levels = scale_levels(scale);

	if (levels > MAX_LEVELS)
		compile_fail(call.compiler, call.node->at,
			     "%s() would have %" PRIu64
			     " levels, over the limit of %d; widen its steps",
			     call.node->text, levels, MAX_LEVELS);
	scale->bucket_count = levels + 2;
}

static struct scale linear_scale(struct scale_call call)
{
	struct scale scale = { .kind = SCALE_LINEAR, .increment_at = 4, .step = 1 };

	scale.low = argument(call, 1, "lower bound", INT32_MIN, INT32_MAX);
	scale.high = argument(call, 2, "upper bound", INT32_MIN, INT32_MAX);
	require(call, 2, scale.low < scale.high, "the lower bound must be less than the upper");
	if (call.node->operand_count > 3)
		scale.step = argument(call, 3, "step", 1, UINT16_MAX);
	require(call, 3, scale.step <= scale.high - scale.low,
		"the step must not be wider than the bounds");
	scale.high -= (scale.high - scale.low) % scale.step;
	count_buckets(call, &scale);
	return scale;
}

static int64_t power(struct scale_call call, int64_t factor, int64_t exponent)
{
	int64_t result = 1;

	while (exponent--)
		require(call, 3, !__builtin_mul_overflow(result, factor, &result),
			"the high magnitude must end within 63 bits");
	return result;
}

static void check_steps(struct scale_call call, const struct scale *scale)
{
	int64_t enough = scale->factor;

	while (enough < scale->steps)
		enough *= scale->factor;
	require(call, 4, scale->steps >= scale->factor,
		"the steps must be at least as many as the factor");
	require(call, 4, scale->steps % scale->factor == 0 && enough % scale->steps == 0,
		"the steps must be a multiple of the factor, and divide its next power");
}

static struct scale log_linear_scale(struct scale_call call)
{
	struct scale scale = { .kind = SCALE_LOG_LINEAR, .increment_at = 5 };
	int64_t low, high;

	scale.factor = argument(call, 1, "factor", 2, UINT16_MAX);
	low = argument(call, 2, "low magnitude", 0, UINT16_MAX);
	high = argument(call, 3, "high magnitude", 0, UINT16_MAX);
	scale.steps = argument(call, 4, "steps", 1, UINT16_MAX);
	require(call, 3, low < high, "the low magnitude must be less than the high");
	check_steps(call, &scale);
	scale.high = power(call, scale.factor, high + 1);
	scale.low = power(call, scale.factor, low);
	count_buckets(call, &scale);
	return scale;
}

static struct scale read_scale(struct scale_call call)
{
	if (call.node->function->id == FUNCTION_LQUANTIZE)
		return linear_scale(call);
	if (call.node->function->id == FUNCTION_LLQUANTIZE)
		return log_linear_scale(call);
	return (struct scale){ SCALE_POWERS, POWERS_BUCKETS, .increment_at = 1 };
}

/* Returns the name of an argument that differs, or NULL. */
static const char *difference(const struct scale *left, const struct scale *right)
{
	bool linear = left->kind == SCALE_LINEAR;

	if (left->factor != right->factor)
		return "factor";
	if (left->step != right->step || left->steps != right->steps)
		return linear ? "step" : "number of steps";
	if (left->low != right->low)
		return linear ? "lower bound" : "low magnitude";
	if (left->high != right->high)
		return linear ? "upper bound" : "high magnitude";
	return NULL;
}

void check_scale(struct compiler *compiler, struct aggregation *aggregation,
		 const struct node *call)
{
	struct scale scale = read_scale((struct scale_call){ compiler, call });
	const char *differs = aggregation->scale ? difference(&scale, aggregation->scale) : NULL;

	if (differs)
		compile_fail(compiler, call->at, "%s had another %s in an earlier %s()",
			     aggregation->name, differs, call->text);
	if (!aggregation->scale) {
		aggregation->scale = arena_alloc(compiler->arena, sizeof(scale));
		*aggregation->scale = scale;
	}
}
